#include <algorithm>
#include <bit>

#include <set>

#include "codegen/simd/lower.hpp"
#include "codegen/simd/scratch.hpp"
#include "codegen/simd/shapes.hpp"

#include "passes/peel_borders.hpp"

namespace dc::simd {
namespace {

using namespace ir;

constexpr unsigned most_lanes = 64;

/// Lanes run in step, so one that waits for another to let go of a lock would wait for ever.
bool may_spin(const Function& fn) {
  const std::vector<std::uint32_t> uses = count_uses(fn);
  const auto watches = [&](const Node* node) {
    return is_atomic(node->op) && uses[node->id] != 0 &&
           (node->op != Op::Atomic || node->atomic.op != abi::AtomicOp::add || node->operands[1]->is_constant(0));
  };
  return contains(fn.body,
                  [&](const Node* node) { return node->op == Op::Loop && contains(node->regions[0], watches); });
}

/// LLVM's time grows faster than a function's size, so a large kernel gets only one narrow vector body.
bool is_large(const Function& fn) {
  constexpr std::size_t branching_node = 12;  // With its rare path.
  std::size_t size = 0;
  walk(fn.body,
       [&](const Node* node) { size += accesses_memory(node->op) || node->op == Op::Check ? branching_node : 1; });
  return size > 3000;
}

bool uses_subgroups(const Function& fn) {
  return contains(fn.body, [](const Node* node) {
    return info(node->op).effects == Effects::Subgroup || node->op == Op::Lane || node->op == Op::SubgroupSize;
  });
}

/// The rounding of such a sum, as of `group_sum`, depends on how many items are added at once.
bool adds_floats_in_group(const Function& fn) {
  return contains(fn.body, [&](const Node* node) {
    return node->op == Op::Atomic && is_float(node->type) && fn.roots[node->access.root].space == Space::Group;
  });
}

/// What a stretch of code asks of the vector unit.
struct Demand {
  unsigned widest_bits = 8;  ///< Of its varying values, leaving out rare ones.
  unsigned live_bits = 0;    ///< The most that one lane has live at once.
  unsigned operations = 0;
  unsigned gathers = 0;
  bool diverges = false;
  bool skips =
      false;  ///< It has a branch that is worth skipping when no lane takes it, which is rarer with more lanes.
};

Demand demand_of(const Function& fn, const Region& region, const Shapes& shapes) {
  const auto bits = [&](const Node* value) {
    return shapes[value].kind == Shape::Varying && value->type != Type::Bool ? bit_width(value->type) : 0;
  };
  std::vector<const Node*> order;
  std::map<unsigned, unsigned> widths;
  Demand demand;
  walk(region, [&](const Node* node) {
    order.push_back(node);
    const auto is_costly = [](const Node* inner) { return !is_cheap(inner->op) && !is_terminator(inner->op); };
    demand.skips |= node->op == Op::If && !shapes.is_uniform(node->operands[0]) &&
                    (contains(node->regions[0], is_costly) || contains(node->regions[1], is_costly));
    if (bits(node) != 0) ++widths[bits(node)], ++demand.operations;
    if (accesses_memory(node->op) && fn.roots[node->access.root].space != Space::Private && !is_atomic(node->op) &&
        shapes[node->operands[0]].kind == Shape::Varying) {
      demand.gathers += accessed_count(*node);
    }
  });
  for (const auto& [width, count] : widths) {
    if (count * 5 >= demand.operations) demand.widest_bits = width;
  }
  if (widths.empty()) demand.widest_bits = 32;

  // Going backward, a value is live from its last use to its definition. One from outside is live throughout.
  const std::set<const Node*> inside(order.begin(), order.end());
  std::set<const Node*> live;
  unsigned live_bits = 0;
  const auto use = [&](const Node* value) { live_bits += live.insert(value).second ? bits(value) : 0; };
  const auto define = [&](const Node* value) { live_bits -= live.erase(value) != 0 ? bits(value) : 0; };
  for (const Node* node : order) {
    for (const Node* operand : node->operands) {
      if (operand->op != Op::Param && !inside.contains(operand) && !inside.contains(operand->target)) use(operand);
    }
  }
  std::ranges::reverse(order);
  for (const Node* node : order) {
    define(node);
    std::ranges::for_each(node->results, define);
    std::ranges::for_each(node->params, define);
    std::ranges::for_each(node->operands, use);
    demand.live_bits = std::max(demand.live_bits, live_bits);
  }
  return demand;
}

/// The demands of the innermost loops, where a kernel spends its time.
std::vector<Demand> loop_demands(const Function& fn, const Shapes& shapes) {
  std::vector<Demand> demands;
  walk(fn.body, [&](const Node* node) {
    const auto nests = [](const Node* inner) { return inner->op == Op::Loop || inner->op == Op::Phase; };
    if (node->op != Op::Loop || contains(node->regions[0], nests)) return;
    demands.push_back(demand_of(fn, node->regions[0], shapes));
    demands.back().diverges = shapes.diverges(node);
  });
  return demands;
}

/// A gather costs as much for an idle lane as for a busy one. A loop that does little else, and whose items take
/// different numbers of turns, is faster item by item.
bool is_bound_by_gathers(const Function& fn) {
  const std::vector<Demand> loops = loop_demands(fn, Shapes(fn, true));
  return !loops.empty() && std::ranges::all_of(loops, [](const Demand& loop) {
    return loop.diverges && loop.gathers * 4 > loop.operations;
  });
}

/// Whether a `for_each` over rows gathers or scatters at places that follow from its ids alone, as to turn an image.
bool roams(const Function& fn) {
  const Shapes shapes(fn, true);
  std::vector<bool> is_data(fn.node_count());
  bool has_rows = false;
  bool strays = false;
  walk(fn.body, [&](const Node* node) {
    const auto from_data = [&](const Node* value) {
      return !shapes.is_uniform(value) && (is_data[value->id] || value->target != nullptr);
    };
    is_data[node->id] = accesses_memory(node->op) || std::ranges::any_of(node->operands, from_data);
    has_rows |= node->op == Op::GlobalId && node->immediate == 1;
    strays |= accesses_memory(node->op) && fn.roots[node->access.root].space == Space::Global &&
              shapes[node->operands[0]].kind == Shape::Varying && !from_data(node->operands[0]);
  });
  return has_rows && strays;
}

bool is_idempotent(const Function& fn) {
  return !contains(fn.body, [&](const Node* node) {
    return node->op == Op::Print || node->op == Op::Clock || is_atomic(node->op) ||
           (node->op == Op::Store && fn.roots[node->access.root].space == Space::Global &&
            is_read(fn, node->access.root));
  });
}

std::vector<Total> find_totals(const Body& body) {
  const Function& fn = *body.code;
  // An update that orders anything must not be put off.
  const auto orders = [](const Node* node) {
    return node->op == Op::Fence || node->op == Op::GridBarrier ||
           (is_atomic(node->op) && node->atomic.order != abi::Order::relaxed);
  };
  std::vector<Total> totals;
  for (std::uint32_t root = 0;
       root < fn.roots.size() && !contains((body.border != nullptr ? *body.border : fn).body, orders); ++root) {
    const Node* update = nullptr;
    const auto finds = [&](const Node* node) {
      return update = node, accesses_memory(node->op) && node->access.root == root;
    };
    // The items of a border run other code than the interior's, which must be able to use the copy too.
    const auto suits = [&](const Function& code) { return only_updates(code.body, *update, count_uses(code)); };
    if (fn.roots[root].space == Space::Global && contains(fn.body, finds) && suits(fn) &&
        (body.border == nullptr || suits(*body.border)) && fn.roots[root].alignment >= size_bytes(update->type)) {
      totals.push_back({update, 0, 0});
    }
  }
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i].most_bytes = totals_bytes / std::bit_ceil(totals.size());
    totals[i].offset = i * totals[i].most_bytes;
  }
  return totals;
}

/// One register a value fills the vector unit only if the processor can overlap the work of several vectors. In a loop
/// or a long chain it cannot, so those take as many registers a value as there is room for.
unsigned choose_lanes(const Function& fn, const Target& target, bool interleave) {
  const Shapes shapes(fn, true);
  const Demand whole = demand_of(fn, fn.body, shapes);
  const std::vector<Demand> loops = loop_demands(fn, shapes);
  const unsigned least = target.register_bits / whole.widest_bits;
  const bool has_loop = !loops.empty();
  unsigned live_bits = 0;
  for (const Demand& loop : loops) {
    live_bits = std::max(live_bits, loop.live_bits);
    interleave &= loop.gathers == 0 && !loop.skips;
  }

  unsigned most = least;
  if (interleave && (whole.operations > 40 || whole.widest_bits == 16)) most = 2 * least;
  if (interleave && (has_loop || (whole.gathers == 0 ? whole.operations > 80 : whole.operations > 6 * whole.gathers)))
    most = 4 * least;
  if (interleave && !has_loop && whole.operations > 150 && whole.widest_bits == 64) most = 8 * least;
  // Outside a loop a value is used about once, so to spill some costs little.
  if (!has_loop) live_bits = whole.live_bits / 2;
  if (fn.kind == Kind::Grid) {
    // A vector never spans two rows of a group, and tiles are seldom wider than this.
    const bool is_tiled =
        contains(fn.body, [](const Node* node) { return node->op == Op::LocalId && node->immediate != 0; });
    most = std::min(std::max(most, 2 * least), is_tiled ? 16U : most_lanes);
    if (uses_subgroups(fn)) most = std::min(most, 32U);  // Such kernels are often launched a warp to a group.
  }
  unsigned lanes = std::clamp(most, 4U, most_lanes);
  while (lanes > std::max(least, 4U) && lanes * live_bits > (target.registers - 4) * target.register_bits) lanes /= 2;
  return lanes;
}

}  // namespace

bool only_updates(const Region& region, const Node& update, std::span<const std::uint32_t> uses) {
  return !contains(region, [&](const Node* node) {
    return accesses_memory(node->op) && node->access.root == update.access.root &&
           (node->op != Op::Atomic || uses[node->id] != 0 || node->atomic.op == abi::AtomicOp::exchange ||
            node->atomic.op != update.atomic.op || node->type != update.type);
  });
}

Plan plan(const Code& checked, const Code& fast, const Target& target, const std::string& name, std::uint64_t flags) {
  const bool is_one_vector_wide = (flags & abi::sixteen_lanes) != 0;
  Plan plan;
  plan.target = &target;
  plan.checked = plan.fast = {checked, name + "_" + target.name};
  const std::string fast_symbol = plan.checked.symbol + "_fast";
  if (fast == nullptr || target.register_bits == 0 || may_spin(*checked)) {
    // One scalar body is enough.
  } else if (!uses_subgroups(*fast) &&
             (fast->choices.lanes != 0 ? fast->choices.lanes == 1 : is_bound_by_gathers(*fast))) {
    plan.fast = {fast, fast_symbol};
  } else {
    plan.fast = {.code = fast, .symbol = fast_symbol, .whole_vectors = true, .fallback = plan.checked.symbol};
    if (auto interior = fast->kind == Kind::ForEach && !is_large(*fast) && !is_one_vector_wide
                            ? passes::peel_borders(*fast)
                            : std::nullopt) {
      plan.fast.code = share(std::move(interior->code));
      plan.fast.interior_span = share(std::move(interior->span));
      plan.fast.border = fast;
    }
    const Function& code = *plan.fast.code;
    plan.fast.lanes = is_one_vector_wide ? 16 : choose_lanes(code, target, !is_large(code));
    if (code.choices.lanes != 0) plan.fast.lanes = code.choices.lanes;
    plan.fast.reads_on = is_one_vector_wide;
    // With a loop, a narrower vector for the rest of a row costs less, unless every row has a rest.
    plan.fast.may_overlap =
        is_idempotent(code) &&
        (plan.fast.border != nullptr || !contains(code.body, [](const Node* node) { return node->op == Op::Loop; }));
    // The checked body runs what is left of a row. A grid's subgroups must have one size throughout.
    if (uses_subgroups(*checked)) {
      plan.checked.lanes = plan.fast.lanes;
      plan.checked.fallback = name + "_" + target_for(abi::scalar).name;
    } else if (adds_floats_in_group(*checked)) {
      plan.checked.lanes = plan.fast.lanes;
    } else if (!is_large(*checked)) {
      plan.checked.lanes = choose_lanes(code, target, false);
    }
  }
  for (const Scratch& scratch : {Scratch(*checked, 1), Scratch(fast != nullptr ? *fast : *checked, 1),
                                 Scratch(*checked, plan.checked.lanes), Scratch(*plan.fast.code, plan.fast.lanes)}) {
    plan.scratch_bytes = std::max(plan.scratch_bytes, scratch.bytes());
    plan.scratch_bytes_per_item = std::max(plan.scratch_bytes_per_item, scratch.bytes_per_item());
  }
  if (plan.fast.symbol == fast_symbol) plan.fast.totals = find_totals(plan.fast);
  if (checked->guarded && plan.fast.symbol == fast_symbol) plan.checked.totals = find_totals(plan.checked);
  if (!plan.fast.totals.empty() || !plan.checked.totals.empty()) plan.scratch_bytes += totals_bytes;
  if (!plan.fast.totals.empty()) plan.flags |= abi::merges;
  if (fast != nullptr && plan.fast.totals.empty() && roams(*plan.fast.code)) plan.flags |= abi::roams;
  return plan;
}

}  // namespace dc::simd
