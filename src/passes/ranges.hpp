#pragma once

#include "passes/facts.hpp"

namespace dc::passes {

/// The values that an integer can have, read as signed. A bool is 0 or 1.
struct Range {
  std::int64_t low;
  std::int64_t high;

  static Range of(ir::Type type);
  [[nodiscard]] bool within(Range other) const { return low >= other.low && high <= other.high; }
  [[nodiscard]] bool is_point() const { return low == high; }
};

/// What a guard has shown of a value.
struct KnownRange {
  const ir::Node* value;
  Range range;
};

/// Finds a range for each integer and bool of a function, from the ops, the branches and checks on the way, and the
/// way that loops count.
class Ranges {
 public:
  Ranges(const ir::Function& fn, const Facts& facts, const std::vector<KnownRange>& known = {});

  /// The range wherever the value is visible.
  [[nodiscard]] Range of(const ir::Node* value) const;
  /// The range at one place, which may be tighter.
  [[nodiscard]] Range at(const ir::Node* value, Place place, int depth = 2) const;

  /// Whether an integer comparison is certainly true at a place.
  [[nodiscard]] bool proves(ir::Op comparison, const ir::Node* left, const ir::Node* right, Place place) const;
  /// Whether an `add`, `sub`, `mul` or `shl` never overflows as a signed number.
  [[nodiscard]] bool never_wraps(const ir::Node* node) const;

 private:
  void visit(const ir::Region& region, bool first_pass);
  void set(const ir::Node* node, Range range);
  [[nodiscard]] Range of_launch(const ir::Node* node) const;
  [[nodiscard]] Range of_param(const ir::Node* param) const;
  [[nodiscard]] Range compute(const ir::Node* node, Place place, int depth) const;

  const ir::Function& fn_;
  const Facts& facts_;
  std::vector<std::optional<Range>> ranges_;
};

}  // namespace dc::passes
