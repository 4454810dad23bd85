#include "passes/table.hpp"

#include <array>

#include "ir/rewriter.hpp"
#include "passes/converge.hpp"
#include "passes/lower_faults.hpp"

namespace dc::passes {
namespace {

using ir::Function;

constexpr std::array table{
    NamedPass{"fold", ir::clone},
    NamedPass{"lower-faults", lower_faults},
    NamedPass{"converge-loops", [](const Function& fn) { return converge(fn, Convergence::Loops); }, true},
    NamedPass{"converge-threads", [](const Function& fn) { return converge(fn, Convergence::Threads); }, true},
};

}  // namespace

std::span<const NamedPass> all_passes() { return table; }

}  // namespace dc::passes
