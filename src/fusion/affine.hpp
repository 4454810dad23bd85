#pragma once

#include <map>
#include <optional>

#include "fusion/launch.hpp"
#include "passes/ranges.hpp"

namespace dc::fusion {

using Slopes = std::array<std::int64_t, 3>;

/// A sum of multiples of an item's ids, or of its group's, and of something from `low` to `high`.
struct Affine {
  Slopes slopes{};
  std::int64_t low = 0;
  std::int64_t high = 0;
  /// Bounds on the whole, where a clamp or a mirror keeps it tighter than the rest shows.
  std::optional<passes::Range> limits{};

  [[nodiscard]] bool is_exact() const { return low == high; }
  [[nodiscard]] bool is_flat() const { return slopes == Slopes{}; }
  /// All that it can be in a launch.
  [[nodiscard]] passes::Range over(const Triple& extent) const;
};

/// `a + factor * b`. Neither is so large that this overflows.
Affine add(Affine a, const Affine& b, std::int64_t factor = 1);

/// Finds such a form for the integers of one launch. A clamp or a mirror of `x - 1` is `x` plus a little.
class Affines {
 public:
  /// Only the ids on `axes` get slopes; the others count as intervals.
  Affines(const passes::Ranges& ranges, const Triple& extent, const std::array<bool, 3>& axes)
      : ranges_(ranges), extent_(extent), axes_(axes) {}

  /// Empty if the value may not fit in 32 bits.
  std::optional<Affine> at(const ir::Node* value, passes::Place place);

 private:
  using Box = std::array<passes::Range, 3>;

  std::optional<Affine> derive(const ir::Node* value, passes::Place place);
  std::optional<Affine> of_selection(const ir::Node* value, passes::Place place);
  /// `first` where `margin` is 0 or more, and `second` elsewhere.
  [[nodiscard]] Affine choose(const Affine& margin, const Affine& first, const Affine& second) const;
  static Box where_natural(const Affine& value, Box box);
  [[nodiscard]] Box whole() const;
  static Affine join(const Affine& first, const Box& first_box, const Affine& second, const Box& second_box);

  const passes::Ranges& ranges_;
  Triple extent_;
  std::array<bool, 3> axes_;
  std::map<std::pair<const ir::Node*, passes::Place>, std::optional<Affine>> known_;
};

}  // namespace dc::fusion
