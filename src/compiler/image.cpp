#include "compiler/image.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "ir/text.hpp"
#include "passes/cost.hpp"

namespace dc::compiler {
namespace {

using namespace ir;

/// Writes the structs of abi.hpp, whose fields are all words.
class Words {
 public:
  Words(llvm::Module& module, llvm::Comdat* comdat) : module_(module), comdat_(comdat) {}

  Words& operator<<(llvm::Constant* address) { return words_.push_back(address), *this; }
  Words& operator<<(std::uint64_t number) {
    return *this << llvm::ConstantInt::get(llvm::Type::getInt64Ty(module_.getContext()), number);
  }
  Words& operator<<(const std::string& text) {
    return *this << define(llvm::ConstantDataArray::getString(module_.getContext(), text));
  }
  Words& operator<<(const Words& table) { return *this << table.define(); }

  [[nodiscard]] llvm::GlobalVariable* define() const {
    return define(llvm::ConstantStruct::getAnon(module_.getContext(), words_));
  }

 private:
  llvm::GlobalVariable* define(llvm::Constant* value) const {
    auto* global =
        new llvm::GlobalVariable(module_, value->getType(), true, llvm::GlobalValue::PrivateLinkage, value, "data");
    global->setComdat(comdat_);
    global->setAlignment(llvm::Align(8));
    return global;
  }

  llvm::Module& module_;
  llvm::Comdat* comdat_;
  std::vector<llvm::Constant*> words_;
};

/// Compiles for the CUDA architectures that were asked for, from the same text that the runtime would start from.
std::vector<cuda::Binary> cuda_binaries(const OptimisedKernel& kernel, std::uint64_t flags, const Options& options) {
  if (options.cuda.empty() || (flags & abi::cpu_only) != 0) return {};
  const Function checked = parse(print(*kernel.checked));
  const Function fast = parse(print(*kernel.fast));
  return cuda::compile_ahead(std::array{&checked, &fast}, flags, options.cuda, options.nvrtc);
}

}  // namespace

void emit_image(llvm::Module& module, const OptimisedKernel& kernel, const Options& options) {
  const Function& fn = *kernel.checked;
  llvm::Comdat* comdat = module.getOrInsertComdat(kernel.symbol);

  Words roots(module, comdat);
  for (std::uint32_t i = 0; i < kernel.source.buffers.size(); ++i) {
    const Root& root = fn.roots[i];
    roots << root.argument_offset << root.element_bytes << root.alignment << is_read(fn, i) << is_written(fn, i)
          << root.name;
  }
  Words sites(module, comdat);
  for (const Site& site : fn.sites) {
    sites << static_cast<std::uint64_t>(site.kind) << site.text << site.types
          << (site.location.line != 0 ? fn.files[site.location.file] : std::string()) << site.location.line;
  }

  std::uint64_t flags = kernel.source.flags | flags_of(fn) | (options.debug ? abi::debug_info : 0) |
                        (options.optimise ? 0 : abi::unoptimised);
  const simd::Body* widest = kernel.cpu.empty() ? nullptr : &kernel.cpu.rbegin()->second.fast;
  if (widest != nullptr) flags |= kernel.cpu.rbegin()->second.flags;

  const auto text_of = [&](const Function& code) { return (flags & abi::cpu_only) != 0 ? std::string() : print(code); };
  Words image(module, comdat);
  image << abi::version << flags << kernel.hash[0] << kernel.hash[1] << kernel.source.name
        << kernel.source.argument_bytes << kernel.source.buffers.size() << roots << fn.sites.size() << sites
        << bytes_in(fn, Space::Group, abi::Sizing::fixed) << bytes_in(fn, Space::Group, abi::Sizing::per_item)
        << bytes_in(fn, Space::Private, abi::Sizing::fixed) << (widest != nullptr ? passes::cost_of(*widest->code) : 0)
        << text_of(fn) << text_of(*kernel.fast) << simd::lower_guard(module, kernel.guard, kernel.symbol + "_guard");
  for (int isa = 0; isa < abi::isa_count; ++isa) {
    if (!kernel.cpu.contains(static_cast<abi::Isa>(isa))) {
      for (std::size_t word = 0; word < sizeof(abi::CpuCode) / 8; ++word) image << std::uint64_t{0};
      continue;
    }
    const simd::Plan& code = kernel.cpu.at(static_cast<abi::Isa>(isa));
    image << simd::declare_body(module, code.checked.symbol) << simd::declare_body(module, code.fast.symbol)
          << code.fast.lanes << code.scratch_bytes << code.scratch_bytes_per_item;
  }
  Words binaries(module, comdat);
  const std::vector<cuda::Binary> compiled = cuda_binaries(kernel, flags, options);
  for (const cuda::Binary& binary : compiled) binaries << binary.key << binary.bytes << binary.bytes.size();
  Words marked(module, comdat);
  for (const abi::Marked& each : kernel.source.marked) marked << each.offset << each.size_bytes;
  image << compiled.size() << binaries << kernel.source.marked.size() << marked;

  llvm::GlobalVariable* global = image.define();
  global->setName(kernel.symbol);
  global->setLinkage(llvm::GlobalValue::WeakODRLinkage);
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

}  // namespace dc::compiler
