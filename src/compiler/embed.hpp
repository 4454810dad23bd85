#pragma once

#include <functional>

#include "compiler/pipeline.hpp"

namespace llvm {
class PassBuilder;
}

namespace dc::compiler {

/// The annotation by which the entry of kernel `index` is found among the host's functions.
std::string entry_annotation(std::size_t index);

/// Adds a pass to the host's pipeline. It compiles the kernels that the host's code launches, and puts each one's image
/// in place of the call to `dc_kernel_image`.
std::function<void(llvm::PassBuilder&)> embed_kernels(std::vector<Kernel> kernels, Options options);

}  // namespace dc::compiler
