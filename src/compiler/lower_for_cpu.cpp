#include "compiler/lower_for_cpu.hpp"

#include "compiler/library/library.hpp"
#include "passes/combine_accesses.hpp"
#include "passes/converge.hpp"
#include "passes/lower_group_sums.hpp"
#include "passes/lower_mma.hpp"
#include "passes/named_barriers.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"
#include "passes/sink_loads.hpp"
#include "passes/unroll.hpp"

namespace dc::compiler {

ir::Function lower_for_cpu(const ir::Function& portable, bool optimise) {
  using namespace passes;
  ir::Function fn = inline_math(portable);
  if (fn.choices.unroll > 1) fn = unroll_inner_loops(fn, fn.choices.unroll);
  if (fn.kind == ir::Kind::Grid)
    fn = converge(lower_group_sums(lower_mma(lower_named_barriers(fn))), Convergence::Loops);
  if (optimise) fn = combine_accesses(simplify(narrow_integers(simplify(fn), ir::Type::I8)));
  // Only a fast version has few enough checks left for this to pay.
  if (optimise && fn.guarded) fn = sink_loads(fn);
  return remove_dead_code(fn);
}

}  // namespace dc::compiler
