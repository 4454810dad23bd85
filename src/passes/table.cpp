#include "passes/table.hpp"

#include <array>

#include "ir/rewriter.hpp"
#include "passes/combine_accesses.hpp"
#include "passes/combine_atomics.hpp"
#include "passes/converge.hpp"
#include "passes/defer_checks.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/lower_faults.hpp"
#include "passes/lower_mma.hpp"
#include "passes/named_barriers.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"
#include "passes/sink_loads.hpp"
#include "passes/unroll.hpp"

namespace dc::passes {
namespace {

using ir::Function;

constexpr std::array table{
    NamedPass{"fold", ir::clone},
    NamedPass{"simplify", simplify},
    NamedPass{"remove-dead-code", remove_dead_code},
    NamedPass{"narrow-integers", [](const Function& fn) { return narrow_integers(fn, ir::Type::I8); }},
    NamedPass{"version-loops", version_loops},
    NamedPass{"unroll-fixed-loops", unroll_fixed_loops},
    NamedPass{"unroll-twice", [](const Function& fn) { return unroll_inner_loops(fn, 2); }},
    NamedPass{"sink-loads", sink_loads},
    NamedPass{"combine-accesses", combine_accesses},
    NamedPass{"defer-checks", defer_checks},
    NamedPass{"lower-faults", lower_faults},
    NamedPass{"combine-atomics", combine_atomics, true},
    NamedPass{"lower-named-barriers", lower_named_barriers, true},
    NamedPass{"lower-mma", [](const Function& fn) { return lower_mma(fn); }, true},
    NamedPass{"converge-loops", [](const Function& fn) { return converge(fn, Convergence::Loops); }, true},
    NamedPass{"converge-threads", [](const Function& fn) { return converge(fn, Convergence::Threads); }, true},
};

}  // namespace

std::span<const NamedPass> all_passes() { return table; }

}  // namespace dc::passes
