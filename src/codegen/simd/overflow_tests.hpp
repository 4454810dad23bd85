#pragma once

#include <llvm/IR/Module.h>

namespace dc::simd {

/// Our IR spells out a test for signed overflow, as vectors and GPUs need. A scalar unit has a flag for it, so this
/// turns each such test back into LLVM's intrinsic.
void restore_overflow_tests(llvm::Module& module);

}  // namespace dc::simd
