#include "passes/simplify.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/ranges.hpp"

namespace dc::passes {
namespace {

using namespace ir;

/// Running this many cheap ops for nothing costs less than a branch.
constexpr std::size_t most_speculated = 6;

bool falls_out(const Region& region, const Node& construct) {
  return region.back()->op == Op::Exit && region.back()->target == &construct;
}

class Simplifier : public Rewriter {
 public:
  explicit Simplifier(const Function& fn)
      : Rewriter(fn), facts_(fn), ranges_(fn, facts_), dissolved_(fn.node_count()) {}

 private:
  Node* rewrite(const Node& node) override {
    const Place place = facts_.at(&node);
    switch (node.op) {
      case Op::Check: return ranges_.proves(Op::ULt, node.operands[0], node.operands[1], place) ? nullptr : copy(node);
      case Op::Assert: return decide(node.operands[0], place) == true ? nullptr : copy(node);
      case Op::If: return rewrite_if(node);
      case Op::Block: return emit_as_block(node, node.regions[0]);
      case Op::Loop: return rewrite_loop(node);
      case Op::Exit:
        if (!dissolved_[node.target->id]) return copy(node);
        map(node.target->results, mapped(node.operands));
        return nullptr;
      default: return is_pure(node.op) ? rewrite_pure(node, place) : copy(node);
    }
  }

  std::optional<bool> decide(const Node* condition, Place place) const {
    if (info(condition->op).signature == Signature::IntCompare) {
      if (ranges_.proves(condition->op, condition->operands[0], condition->operands[1], place)) return true;
      if (ranges_.proves(negated(condition->op), condition->operands[1], condition->operands[0], place)) return false;
    }
    const Range range = ranges_.at(condition, place);
    return range.is_point() ? std::optional(range.low != 0) : std::nullopt;
  }

  Node* rewrite_pure(const Node& node, Place place) {
    const auto& operands = node.operands;
    if (node.op == Op::Select) {
      if (const auto side = decide(operands[0], place)) return mapped(operands[*side ? 1 : 2]);
    }
    if (is_float(node.type)) return copy(node);
    if (const Range range = ranges_.of(&node); range.is_point()) return b.integer(node.type, range.low);
    const auto natural = [&](std::size_t i) { return ranges_.at(operands[i], place).low >= 0; };
    switch (node.op) {
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax:
        for (const std::size_t least : {0, 1}) {
          if (!ranges_.proves(node.op == Op::SMin || node.op == Op::SMax ? Op::SLe : Op::ULe, operands[least],
                              operands[1 - least], place))
            continue;
          return mapped(operands[node.op == Op::SMin || node.op == Op::UMin ? least : 1 - least]);
        }
        break;
      case Op::SDiv:
      case Op::SRem:
        if (natural(0) && natural(1)) return b.apply(node.op == Op::SDiv ? Op::UDiv : Op::URem, mapped(operands));
        break;
      case Op::SExt:
      case Op::ZExt:
        if (operands[0]->op == Op::Trunc && ranges_.at(operands[0]->operands[0], place)
                                                .within({node.op == Op::SExt ? Range::of(operands[0]->type).low : 0,
                                                         Range::of(operands[0]->type).high})) {
          return b.resize(mapped(operands[0]->operands[0]), node.type);
        }
        break;
      default: break;
    }
    Attributes attributes = node.attributes();
    attributes.no_wrap = ranges_.never_wraps(&node);
    return b.emit(std::move(attributes), mapped(operands));
  }

  Node* rewrite_if(const Node& node) {
    if (const auto side = decide(node.operands[0], facts_.at(&node)))
      return emit_as_block(node, node.regions[*side ? 0 : 1]);
    Node* condition = mapped(node.operands[0]);
    for (const std::size_t side : {0, 1}) {
      if (node.regions[side].size() != 1 || node.regions[side][0]->op != Op::Fail) continue;
      b.location = node.regions[side][0]->location;
      b.emit(Op::Assert, Type::Void, {side == 0 ? b.negate(condition) : condition}, node.regions[side][0]->immediate);
      return emit_as_block(node, node.regions[1 - side]);
    }

    const auto is_small = [&](const Region& side) {
      return falls_out(side, node) &&
             std::all_of(side.begin(), side.end() - 1, [](const Node* inner) { return is_cheap(inner->op); });
    };
    if (node.regions[0].size() + node.regions[1].size() > most_speculated + 2 ||
        !std::ranges::all_of(node.regions, is_small)) {
      return copy_construct(node);
    }
    // What was known inside the branch no longer is, so its nodes are copied as they stand.
    for (const Region& side : node.regions) {
      for (const Node* inner : std::span(side).first(side.size() - 1)) {
        Attributes attributes = inner->attributes();
        attributes.no_wrap = false;
        map(inner, b.emit(std::move(attributes), mapped(inner->operands)));
      }
    }
    for (const Node* merged : node.results) {
      const auto from = [&](std::size_t side) {
        return mapped(node.regions[side].back()->operands[merged->immediate]);
      };
      map(merged, b.select(condition, from(0), from(1)));
    }
    return nullptr;
  }

  /// Emits one region of `construct` for the whole of it, inside a block only if something jumps out early.
  Node* emit_as_block(const Node& construct, const Region& region) {
    const auto leaves_early = [&](const Node* inner) { return inner->target == &construct && inner != region.back(); };
    if (!contains(region, leaves_early)) {
      dissolved_[construct.id] = true;
      copy(region);
      return nullptr;
    }
    Node* block = b.construct(Op::Block);
    map(&construct, block);
    for (const Node* value : construct.results) {
      map(value, result.add_result(block, value->type));
      block->results.back()->name = value->name;
    }
    b.fill(block, 0, [&] { copy(region); });
    forward_common_results(construct);
    return block;
  }

  Node* rewrite_loop(const Node& loop) {
    if (!facts_.repeats(&loop).empty()) return copy_construct(loop);
    map(loop.params, mapped(loop.operands));
    return emit_as_block(loop, loop.regions[0]);
  }

  Node* copy_construct(const Node& node) {
    Node* fresh = copy(node);
    forward_common_results(node);
    return fresh;
  }

  /// A result for which every exit gives one value from before the construct is that value.
  void forward_common_results(const Node& old) {
    const auto& exits = facts_.exits(&old);
    for (const Node* value : old.results) {
      if (exits.empty()) return;
      const Node* common = exits[0]->operands[value->immediate];
      const auto agrees = [&](const Node* exit) { return exit->operands[value->immediate] == common; };
      const auto defines = [&](const Node* inner) { return inner == common || inner == common->target; };
      const auto is_inside = [&](const Region& region) { return contains(region, defines); };
      if (std::ranges::all_of(exits, agrees) && common->target != &old &&
          std::ranges::none_of(old.regions, is_inside)) {
        map(value, mapped(common));
      }
    }
  }

  Facts facts_;
  Ranges ranges_;
  std::vector<bool> dissolved_;  ///< Constructs whose contents are emitted in their place.
};

std::size_t size_of(const Function& fn) {
  std::size_t size = 0;
  walk(fn.body, [&](const Node* node) { size += 1 + node->operands.size(); });
  return size;
}

}  // namespace

Function simplify(const Function& fn) {
  Function current = remove_dead_code(fn);
  for (int round = 0; round < 8; ++round) {
    const std::size_t before = size_of(current);
    current = remove_dead_code(Simplifier(current).run());
    if (size_of(current) >= before) break;
  }
  return current;
}

}  // namespace dc::passes
