#pragma once

#include <set>
#include <string>

#include "fusion/affine.hpp"

namespace dc::fusion {

/// A value that each item has at a place of its own in a root: at `slopes` times its ids, plus `offset`, in bytes.
struct Cell {
  std::uint32_t root;
  Slopes slopes;
  std::int64_t offset;
  ir::Type type;

  [[nodiscard]] std::int64_t end() const { return offset + ir::size_bytes(type); }
  auto operator<=>(const Cell&) const = default;
};

/// An access to a buffer.
struct Touch {
  const ir::Node* node;
  Affine start;  ///< In bytes from the start of the root.
  std::int64_t size_bytes;
  double count;  ///< About how often an item makes it.
  bool is_in_loop;

  [[nodiscard]] std::uint32_t root() const { return node->access.root; }
  [[nodiscard]] bool reads() const { return node->op != ir::Op::Store; }
  [[nodiscard]] bool writes() const { return ir::writes_memory(node->op); }
  /// Empty unless it is a plain access to one value, at a place that is known exactly.
  [[nodiscard]] std::optional<Cell> cell() const;
};

/// Whether no two items of `extent` touch the same byte.
bool items_keep_apart(std::span<const Touch> touches, const Triple& extent);

/// A launch, and what is proven of it. One thread at a time.
class Kernel : public Launch {
 public:
  explicit Kernel(Launch launch);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() = default;

  [[nodiscard]] const passes::Facts& facts() const { return facts_; }
  [[nodiscard]] const passes::Ranges& ranges() const { return ranges_; }
  /// The form of an integer with slopes on all axes, and the tightest range that is known of it.
  [[nodiscard]] std::optional<Affine> form_at(const ir::Node* value, passes::Place place) const {
    return affines_.at(value, place);
  }
  [[nodiscard]] passes::Range range_at(const ir::Node* value, passes::Place place) const;
  [[nodiscard]] bool is_grid() const { return code->kind == ir::Kind::Grid; }
  [[nodiscard]] double items() const { return static_cast<double>(volume(extent) * volume(group_size)); }
  [[nodiscard]] std::uint64_t value_of(const ir::Node& argument) const;

  /// In the order of the code.
  [[nodiscard]] const std::vector<Touch>& touches() const { return touches_; }
  [[nodiscard]] std::vector<Touch> touches(std::uint32_t root) const;
  /// Null unless `node` accesses a buffer.
  [[nodiscard]] const Touch* touch(const ir::Node& node) const;
  /// The same for one root, with a slope on only one axis, which shows more exactly what a slab across it touches.
  [[nodiscard]] std::vector<Touch> touches_along(std::uint32_t root, std::size_t axis) const;
  [[nodiscard]] bool reads(std::uint32_t root) const;
  [[nodiscard]] bool writes(std::uint32_t root) const;

  /// What every item stores, whichever way it goes.
  [[nodiscard]] const std::set<Cell>& certain() const { return certain_; }
  /// The bytes of a root that the launch certainly writes, if they have no gaps.
  [[nodiscard]] runtime::Range covered(std::uint32_t root) const;
  /// Whether each byte of a root that is written goes straight to its last value, so that writing it again, even at the
  /// same time, does no harm.
  [[nodiscard]] bool writes_once(std::uint32_t root) const;

  [[nodiscard]] bool always_passes(const ir::Node& check) const { return passing_.contains(&check); }
  /// The first node that may fault, or null.
  [[nodiscard]] const ir::Node* risk() const { return risk_; }
  /// Why it must run as it is, in words that follow "it"; empty if it need not.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  /// About how many simple operations an item spends on its data, leaving out its stores and their addresses.
  [[nodiscard]] double work() const { return work_; }
  /// The count of its nodes.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// "blur.cpp:14".
  [[nodiscard]] std::string line_of(const ir::Node& node) const;
  /// "'x' at blur.cpp:14".
  [[nodiscard]] std::string describe(const Touch& touch) const;

 private:
  struct Stored;

  [[nodiscard]] std::vector<passes::KnownRange> known_values() const;
  [[nodiscard]] Affine start_of(const ir::Node& access, Affines& affines) const;
  void visit(const ir::Region& region, double count, bool is_in_loop);
  [[nodiscard]] bool is_proven(const ir::Node& check) const;
  void note_obstacle(const ir::Node& node);
  void follow_stores(const ir::Region& region, Stored state, std::map<const ir::Node*, Stored>& arrivals);

  passes::Facts facts_;
  passes::Ranges ranges_;
  mutable Affines affines_{ranges_, extent, {true, true, true}};
  std::vector<Touch> touches_;
  std::map<const ir::Node*, std::size_t> touch_numbers_;
  std::set<Cell> certain_;
  std::set<std::uint32_t> written_twice_;
  std::set<const ir::Node*> passing_;
  const ir::Node* risk_ = nullptr;
  std::string obstacle_;
  double work_ = 0;
  std::size_t size_ = 0;
};

using SharedKernel = std::shared_ptr<const Kernel>;

/// The axes that have several items, from the one along which they lie closest together.
std::vector<std::size_t> axes_by_slope(const Slopes& slopes, const Triple& extent);

/// The last axis on which a launch has more than one item or group, or 0.
std::size_t outer_axis(const Triple& extent);

}  // namespace dc::fusion
