#include "compiler/pipeline.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

#include "compiler/lower_for_cpu.hpp"
#include "ir/rewriter.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"

namespace dc::compiler {
namespace {

using ir::Function;

/// Our own mistakes stop here, with the IR, instead of becoming wrong code.
simd::Code after(const char* stage, Function fn, const Options& options) {
  if (options.dump_ir) llvm::errs() << "// after " << stage << '\n' << ir::print(fn) << '\n';
  try {
    ir::verify(fn);
  } catch (const std::exception& problem) {
    throw std::logic_error(std::string("after ") + stage + ": " + problem.what());
  }
  return simd::share(std::move(fn));
}

simd::Code for_cpu(const Function& portable, const Options& options) {
  return after("lowering for the CPU", lower_for_cpu(portable, options.optimise), options);
}

Function never() {
  Function guard;
  guard.kind = ir::Kind::Helper;
  ir::Builder b(guard);
  b.emit(ir::Op::Return, ir::Type::Void, {b.boolean(false)});
  return guard;
}

void name(OptimisedKernel& kernel, const Options& options, const std::string& triple) {
  std::string marked;
  for (const auto& [offset, size_bytes] : kernel.source.marked) marked += fmt::format(" {}+{}", offset, size_bytes);
  const std::string everything = fmt::format(
      "{} {} {} {} {} {} {}{}\n{}{}{}", DC_COMPILER_VERSION, abi::version, triple, kernel.source.flags, options.debug,
      fmt::join(std::vector<int>(options.cpus.begin(), options.cpus.end()), ","), fmt::join(options.cuda, ","), marked,
      ir::print(*kernel.checked), ir::print(*kernel.fast), ir::print(*kernel.guard));
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(everything));
  kernel.hash = {hash.high64, hash.low64};
  // Profilers and debuggers show this name.
  std::string readable = kernel.source.name.substr(0, 48);
  std::ranges::replace_if(readable, [](char c) { return !llvm::isAlnum(c); }, '_');
  kernel.symbol = fmt::format("dc_{}_{:016x}{:016x}", readable, hash.high64, hash.low64);
}

}  // namespace

OptimisedKernel optimise(const Kernel& kernel, const Options& options, const std::string& triple) {
  const simd::Code imported = after("import", passes::remove_dead_code(kernel.code), options);
  OptimisedKernel result{kernel.source, imported, imported, simd::share(never())};
  const bool is_serial = (kernel.source.flags & abi::serial) != 0;
  if (options.optimise) {
    const Function simple = passes::simplify(*imported);
    result.fast = result.checked =
        after("narrowing", passes::simplify(passes::narrow_integers(simple, ir::Type::I32)), options);
    if (!is_serial) {
      passes::GuardedKernel guarded = passes::hoist_checks(simple);
      result.guard = after("hoisting", std::move(guarded.guard), options);
      result.fast = after("hoisting", std::move(guarded.fast), options);
    }
  }
  name(result, options, triple);
  if ((kernel.source.flags & abi::no_cpu_code) != 0) return result;
  const bool versions_loops = options.optimise && is_serial && (kernel.source.flags & abi::query) != 0;
  const simd::Code checked =
      for_cpu(versions_loops ? passes::version_batch_loops(*result.checked) : ir::clone(*result.checked), options);
  const simd::Code fast = options.optimise && !is_serial ? for_cpu(*result.fast, options) : nullptr;
  for (const abi::Isa isa : options.cpus) {
    // Scalar code gains nothing from AVX-512.
    if (is_serial && isa == abi::avx512 && std::ranges::count(options.cpus, abi::avx2) != 0) continue;
    result.cpu[isa] = simd::plan(checked, fast, simd::target_for(isa), result.symbol, kernel.source.flags);
  }
  return result;
}

}  // namespace dc::compiler
