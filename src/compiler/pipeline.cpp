#include "compiler/pipeline.hpp"

#include <llvm/Support/raw_ostream.h>

#include "compiler/library/library.hpp"
#include "ir/rewriter.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/combine_accesses.hpp"
#include "passes/converge.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/lower_group_sums.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"

namespace dc::compiler {
namespace {

using ir::Function;

/// Our own mistakes stop here, with the IR, instead of becoming wrong code.
Function after(const char* stage, Function fn, const Options& options) {
  if (options.dump_ir) llvm::errs() << "// after " << stage << '\n' << ir::print(fn) << '\n';
  try {
    ir::verify(fn);
  } catch (const std::exception& problem) {
    throw std::logic_error(std::string("after ") + stage + ": " + problem.what());
  }
  return fn;
}

Function for_cpu(const Function& portable, const Options& options) {
  Function fn = inline_math(portable);
  if (fn.kind == ir::Kind::Grid) fn = passes::converge(passes::lower_group_sums(fn), passes::Convergence::Loops);
  if (options.optimise)
    fn = passes::combine_accesses(passes::simplify(passes::narrow_integers(passes::simplify(fn), ir::Type::I8)));
  return after("lowering for the CPU", passes::remove_dead_code(fn), options);
}

Function never() {
  Function guard;
  guard.kind = ir::Kind::Helper;
  ir::Builder b(guard);
  b.emit(ir::Op::Return, ir::Type::Void, {b.boolean(false)});
  return guard;
}

}  // namespace

OptimisedKernel optimise(const Kernel& kernel, const Options& options) {
  OptimisedKernel result{kernel.source, never(), {}, {}};
  Versions& portable = result.portable;
  portable.checked = after("import", passes::remove_dead_code(kernel.code), options);
  if (options.optimise) {
    const Function simple = passes::simplify(portable.checked);
    passes::GuardedKernel guarded = passes::hoist_checks(simple);
    portable.checked = after("narrowing", passes::simplify(passes::narrow_integers(simple, ir::Type::I32)), options);
    result.guard = after("hoisting", std::move(guarded.guard), options);
    portable.fast = after("hoisting", std::move(guarded.fast), options);
  } else {
    portable.fast = ir::clone(portable.checked);
  }
  result.cpu = {for_cpu(portable.checked, options), for_cpu(portable.fast, options)};
  return result;
}

}  // namespace dc::compiler
