#pragma once

#include <functional>
#include <map>
#include <set>

#include "ir/builder.hpp"
#include "passes/ranges.hpp"

namespace dc::passes {

/// Emits, ahead of a scope, the test that its checks would all pass. The scope is a whole launch, or one loop.
///
/// It bounds each index by interval arithmetic on values that do not change in the scope. Every step must fit in 32
/// bits, so the test itself, in 64, cannot overflow, and passing it also shows that no step wraps.
class Bounds {
 public:
  /// The least and the greatest value, as i64. An end is null if nothing limits it. They hold only if `valid` is true.
  struct Interval {
    ir::Node* low = nullptr;
    ir::Node* high = nullptr;
    ir::Node* valid = nullptr;

    [[nodiscard]] bool closed() const { return low != nullptr && high != nullptr; }
  };

  struct Scope {
    /// The value as it is ahead of the scope, if it is simply there; else null.
    std::function<ir::Node*(const ir::Node*)> known;
    /// The interval of an id, if ids vary in the scope.
    std::function<std::optional<Interval>(const ir::Node*)> id;
    /// What is known on the way in.
    Place entry;
  };

  Bounds(const Facts& facts, Scope scope, ir::Builder& b)
      : facts_(facts), scope_(std::move(scope)), b_(b), test_(b.boolean(true)) {}

  /// Bounds on a value wherever the scope gets to `place`.
  Interval at(const ir::Node* value, Place place);

  /// Adds a `check` or an `assert` to the test, or returns false if it depends on data.
  bool hoist(const ir::Node* check);
  /// Makes the test show that an index does not wrap, if it can.
  void hoist_index(const ir::Node* index);
  /// If `user` compares or divides an index by a `size_t` argument, makes the test show that the argument is small.
  void hoist_size(const ir::Node* user);

  [[nodiscard]] ir::Node* test() const { return test_; }
  /// When the test passes, these fit in an i32 and, if `never_wraps`, are computed without overflow.
  [[nodiscard]] const std::vector<KnownRange>& small() const { return small_; }
  [[nodiscard]] bool never_wraps(const ir::Node* node) const { return exact_.contains(node); }

 private:
  using Node = ir::Node;

  Node* invariant(const Node* value);

  Interval unrefined(const Node* value, Place place);
  Interval of_arithmetic(const Node* value, Interval x, Interval y);
  Interval of_selection(const Node* value, Place place);
  Interval of_param(const Node* param);
  Node* last_step(const Node* param, Node* limit);
  Interval refine(Interval range, const Fact& fact, const Node* value);
  Node* unreachable(Place place);
  void require(Node* condition, Place place);

  const Facts& facts_;
  Scope scope_;
  ir::Builder& b_;
  Node* test_;
  std::map<const Node*, Node*> invariants_;
  std::map<std::pair<const Node*, Place>, Interval> intervals_;
  std::map<Place, Node*> unreachable_;
  std::set<const Node*> required_;
  std::set<const Node*> exact_;
  std::vector<KnownRange> small_;
};

/// The scope of a whole box of a launch, for a helper that is called as a guard is.
Bounds::Scope launch_scope(ir::Builder& b, Place entry);

}  // namespace dc::passes
