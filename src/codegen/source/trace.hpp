// The analysis behind `coarsen`.
#pragma once

#include <set>

#include "ir/builder.hpp"

namespace dc::source {

/// The one path through a kernel that a thread's adjacent items take if they lie in the interior of the range: not on
/// a border, and with no index clamped. It emits what depends only on ids and arguments, and a test that the items
/// really take that path. Indices become a value that the items share, plus a constant each.
class Trace {
 public:
  /// One item's value: `base + offset`, which may wrap.
  struct Term {
    ir::Node* base;
    std::int64_t offset = 0;
    std::int64_t step = 0;  ///< From an item to the next. If it is 0, so is `offset`.
  };
  using Terms = std::vector<Term>;

  /// `first` is the id of the first of `items` items.
  Trace(const ir::Function& fn, ir::Builder& b, const std::array<ir::Node*, 3>& first, unsigned items);

  /// False if the path has a loop, or depends on data for more than a value or a fault.
  [[nodiscard]] bool found() const { return found_; }
  /// The rest of the path, which each item must run.
  [[nodiscard]] const ir::Region& rest() const { return rest_; }
  [[nodiscard]] ir::Node* test() const { return test_; }

  /// What stands for `value` on this path.
  [[nodiscard]] const ir::Node* resolve(const ir::Node* value) const;
  /// A term for each item, or none if the value comes from `rest`.
  [[nodiscard]] Terms terms(const ir::Node* value) const;
  ir::Node* value_of(const Term& term);

  void require(ir::Node* condition);
  /// Requires that the term does not wrap, as a signed number or else as an unsigned one.
  void require_exact(const Term& term, bool is_signed = true);

 private:
  const ir::Node* follow(const ir::Region& region);
  Terms compute(const ir::Node& node);
  std::optional<Term> advance(const ir::Node& node, Term x, Term y);
  [[nodiscard]] bool can_assume(const ir::Node* condition) const;
  bool assume(const ir::Node* condition);

  ir::Builder& b_;
  std::array<ir::Node*, 3> first_;
  unsigned items_;
  std::vector<Terms> terms_;
  std::vector<bool> from_ids_;
  std::vector<const ir::Node*> aliases_;
  std::set<std::uint32_t> required_;
  ir::Region rest_;
  ir::Node* test_;
  bool found_;
};

}  // namespace dc::source
