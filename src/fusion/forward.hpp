#pragma once

#include "fusion/splice.hpp"

namespace dc::fusion {

/// The values that an item's cells are known to hold. Roots are the assembly's.
using Cells = std::map<Cell, ir::Node*>;

/// What a kernel's slopes are in the assembly, whose extent may have more axes.
Slopes lift(const Slopes& slopes, const Triple& from, const Triple& to);

/// A splice that keeps track of what the item has stored, and hands that to its later loads.
class Forwarder : public Splice {
 public:
  /// What goes on from one kernel of an item to the next.
  struct Memory {
    Cells known;
    /// The stores outside any construct that nothing has read yet. A later one to the same cell replaces one.
    std::map<Cell, ir::Node*> unread;
  };
  struct Options {
    Ids ids{};
    std::optional<Triple> extent{};  ///< Of the items that share `Memory`, if it may not be the part's own.
    bool drops_stores = false;
    /// May stand in for a load of the part. Returns null to leave it.
    std::function<ir::Node*(Forwarder& reader, const Touch& load)> supply{};
  };

  Forwarder(Assembly& assembly, const Kernel& part, Memory& memory, Options options)
      : Splice(assembly, part, options.ids), memory_(memory), options_(std::move(options)) {}

  /// Changes whenever values that were emitted before may have gone out of sight.
  [[nodiscard]] std::size_t stretch() const { return stretch_; }

  /// Null if it is not known. A value of another type but the same size is cast.
  ir::Node* find(const Cell& cell);

 private:
  ir::Node* rewrite(const ir::Node& node) override;
  void leaves(ir::Node* jump) override { jumps_[jump->target].emplace_back(jump, memory_.known); }
  void arrives(ir::Node* construct) override;

  ir::Node* load(const Touch& touch);
  ir::Node* store(const Touch& touch);
  ir::Node* construct(const ir::Node& node);
  [[nodiscard]] std::optional<Cell> cell_of(const Touch& touch) const;
  void forget(std::uint32_t root);
  void keep_stores(std::uint32_t root);

  Memory& memory_;
  Options options_;
  std::size_t stretch_ = 0;
  std::map<const ir::Node*, std::vector<std::pair<ir::Node*, Cells>>> jumps_;  ///< To the end of each construct.
  std::map<const ir::Node*, Cells> on_entry_;                                  ///< By the first node of each region.
};

}  // namespace dc::fusion
