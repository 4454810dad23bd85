#pragma once

#include <deque>
#include <optional>

#include "ir/ir.hpp"

namespace dc::passes {

/// Something that is true of every item that gets to a place: a branch was taken, or a check has passed.
struct Fact {
  /// An integer comparison of `left` and `right`. For any other condition it is `eq` if `left` is true and `ne` if it
  /// is false, and `right` is null.
  ir::Op op = ir::Op::Eq;
  const ir::Node* left = nullptr;
  const ir::Node* right = nullptr;
  bool from_branch = false;
  const Fact* before = nullptr;  ///< What was known already.
  /// The facts form a tree. These number it in preorder, so that `begin` of each later fact is in this one's span.
  std::size_t begin = 0;
  std::size_t size = 1;
};

/// The last fact that is known at a place, and so all the others. Never null.
using Place = const Fact*;

/// What is known at each node of a function, and which jumps lead to each construct.
class Facts {
 public:
  explicit Facts(const ir::Function& fn);

  /// Where `node` runs. A parameter is at the start of its loop, and a result at the end of its construct.
  [[nodiscard]] Place at(const ir::Node* node) const { return places_[node->id]; }

  /// The same place, less the checks since the last branch.
  static Place last_branch(Place place);

  /// Visits each fact about `value` that is known at `place`.
  template <class Visit>
  void about(const ir::Node* value, Place place, const Visit& visit) const {
    for (const Fact* fact : mentions_[value->id]) {
      if (place->begin - fact->begin < fact->size) visit(*fact);
    }
  }

  /// Visits each comparison that is known at `place` of a sum of `value` and a constant, and that sum. A test of `x -
  /// 1` says something of `y * w + x - 1` only by way of `x`.
  template <class Visit>
  void about_sums(const ir::Node* value, Place place, const Visit& visit) const {
    for (const auto& [fact, sum] : sums_[value->id]) {
      if (place->begin - fact->begin < fact->size) visit(*fact, sum);
    }
  }

  [[nodiscard]] const std::vector<const ir::Node*>& exits(const ir::Node* construct) const {
    return exits_[construct->id];
  }
  [[nodiscard]] const std::vector<const ir::Node*>& repeats(const ir::Node* loop) const { return repeats_[loop->id]; }

 private:
  void visit(const ir::Region& region, Place place);
  Place assume(const ir::Node* condition, bool holds, bool from_branch, Place place, int depth = 32);
  Place add(Fact fact);

  std::deque<Fact> facts_;
  std::vector<Place> places_;
  std::vector<std::vector<const Fact*>> mentions_;
  std::vector<std::vector<std::pair<const Fact*, const ir::Node*>>> sums_;
  std::vector<std::vector<const ir::Node*>> exits_;
  std::vector<std::vector<const ir::Node*>> repeats_;
};

/// How a loop's parameter changes on each turn.
struct Step {
  enum class Kind : std::uint8_t { Add, Subtract, Multiply, Shrink } kind;  ///< To shrink is to divide or shift right.
  const ir::Node* amount;  ///< A positive constant, unless it is added or subtracted.
  const ir::Node* next;    ///< The new value.
  const ir::Node* repeat;
};

std::optional<Step> step_of(const ir::Node* param, const Facts& facts);

}  // namespace dc::passes
