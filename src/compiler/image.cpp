#include "compiler/image.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include "ir/text.hpp"
#include "passes/ranges.hpp"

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

double cost_of(const Region& region, const passes::Facts& facts, const passes::Ranges& ranges) {
  constexpr double open_loop = 4096;
  double cost = 0;
  for (const Node* node : region) {
    double turns = node->op == Op::Loop ? open_loop : 1;
    for (const Node* param : node->params) {
      if (!is_integer(param->type) || !passes::step_of(param, facts)) continue;
      const passes::Range range = ranges.of(param);
      turns = std::min(turns, static_cast<double>(range.high) - static_cast<double>(range.low) + 1);
    }
    cost += info(node->op).signature == Signature::Math || is_atomic(node->op) ? 100 : 1;
    for (const Region& inner : node->regions) cost += turns * cost_of(inner, facts, ranges);
  }
  return std::min(cost, 1e15);
}

std::uint64_t cost_of(const Function& fn) {
  const passes::Facts facts(fn);
  return static_cast<std::uint64_t>(cost_of(fn.body, facts, passes::Ranges(fn, facts)));
}

std::uint64_t bytes_in(const Function& fn, Space space, abi::Sizing sizing) {
  std::uint64_t bytes = 0;
  for (const Root& root : fn.roots) {
    if (root.space != space || root.sizing != sizing) continue;
    bytes = sizing == abi::Sizing::fixed ? llvm::alignTo(bytes, root.alignment) + root.element_bytes
                                         : bytes + root.element_bytes;
  }
  return bytes;
}

}  // namespace

Image::Image(OptimisedKernel kernel, const Options& options, const std::string& triple)
    : kernel_(std::move(kernel)),
      options_(options),
      checked_text_(print(kernel_.portable.checked)),
      fast_text_(print(kernel_.portable.fast)) {
  const std::string everything = fmt::format(
      "{} {} {} {} {} {} {} {}\n{}{}{}", DC_COMPILER_VERSION, abi::version, triple, kernel_.source.flags,
      options.optimise, options.debug, fmt::join(std::vector<int>(options.cpus.begin(), options.cpus.end()), ","),
      fmt::join(options.cuda, ","), checked_text_, fast_text_, print(kernel_.guard));
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(everything));
  hash_ = {hash.high64, hash.low64};
  // Profilers and debuggers show this name.
  std::string readable = kernel_.source.name.substr(0, 48);
  std::ranges::replace_if(readable, [](char c) { return !llvm::isAlnum(c); }, '_');
  symbol_ = fmt::format("dc_{}_{:016x}{:016x}", readable, hash.high64, hash.low64);
}

simd::Plan Image::plan(abi::Isa isa) const {
  return simd::plan(kernel_.cpu.checked, kernel_.cpu.fast, simd::target_for(isa), symbol_);
}

void Image::emit_code(llvm::Module& module, abi::Isa isa) const {
  simd::lower_kernel(module, plan(isa), options_.debug);
}

void Image::emit_descriptor(llvm::Module& module) const {
  const Function& fn = kernel_.portable.checked;
  llvm::Comdat* comdat = module.getOrInsertComdat(symbol_);
  const auto any_node = [&](const auto& test) { return contains(fn.body, test); };

  Words roots(module, comdat);
  for (std::uint32_t i = 0; i < kernel_.source.buffers.size(); ++i) {
    const auto reads = [&](const Node* node) {
      return accesses_memory(node->op) && node->access.root == i && node->op != Op::Store;
    };
    const auto writes = [&](const Node* node) { return writes_memory(node->op) && node->access.root == i; };
    const Root& root = fn.roots[i];
    roots << root.argument_offset << root.element_bytes << root.alignment << any_node(reads) << any_node(writes)
          << root.name;
  }
  Words sites(module, comdat);
  for (const Site& site : fn.sites) {
    sites << static_cast<std::uint64_t>(site.kind) << site.text << site.types
          << (site.location.line != 0 ? fn.files[site.location.file] : std::string()) << site.location.line;
  }
  Words binaries(module, comdat);

  const auto is_f64 = [](const Node* node) { return node->type == Type::F64; };
  std::uint64_t flags =
      kernel_.source.flags | (options_.debug ? abi::debug_info : 0) | (options_.optimise ? 0 : abi::unoptimised);
  if (any_node([](const Node* node) { return node->op == Op::Print; })) flags |= abi::prints;
  if (any_node([&](const Node* node) { return is_f64(node) || std::ranges::any_of(node->operands, is_f64); }))
    flags |= abi::uses_f64;

  Words image(module, comdat);
  image << abi::version << flags << hash_[0] << hash_[1] << kernel_.source.name << kernel_.source.argument_bytes
        << kernel_.source.buffers.size() << roots << fn.sites.size() << sites
        << bytes_in(fn, Space::Group, abi::Sizing::fixed) << bytes_in(fn, Space::Group, abi::Sizing::per_item)
        << bytes_in(fn, Space::Private, abi::Sizing::fixed) << cost_of(kernel_.cpu.fast) << checked_text_ << fast_text_
        << simd::lower_guard(module, kernel_.guard, symbol_ + "_guard");
  for (int isa = 0; isa < abi::isa_count; ++isa) {
    if (!llvm::is_contained(options_.cpus, isa)) {
      for (std::size_t word = 0; word < sizeof(abi::CpuCode) / 8; ++word) image << std::uint64_t{0};
      continue;
    }
    const simd::Plan code = plan(static_cast<abi::Isa>(isa));
    image << simd::declare_body(module, code.checked.symbol) << simd::declare_body(module, code.fast.symbol)
          << code.fast.lanes << code.scratch_bytes << code.scratch_bytes_per_item;
  }
  image << std::uint64_t{0} << binaries;

  llvm::GlobalVariable* global = image.define();
  global->setName(symbol_);
  global->setLinkage(llvm::GlobalValue::WeakODRLinkage);
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

}  // namespace dc::compiler
