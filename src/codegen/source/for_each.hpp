// Turns a `for_each` into a grid kernel over threads. Both passes expect that faults have been lowered, and leave
// `extent` meaning the items of the `for_each`. On an axis that the kernel ignores, groups must be one thread thick.
#pragma once

#include "ir/rewriter.hpp"

namespace dc::source {

/// One item a thread.
ir::Function assign_items(const ir::Function& fn);

struct Coarsened {
  ir::Function fn;
  unsigned items_per_thread;
};

/// Gives each thread of a guarded kernel several adjacent items, and moves their values with wide accesses.
/// Null unless the kernel streams through memory. Groups must be whole subgroups in x.
std::optional<Coarsened> coarsen(const ir::Function& fn, unsigned subgroup_size);

/// What the two passes share.
class ItemRewriter : public ir::Rewriter {
 protected:
  explicit ItemRewriter(const ir::Function& fn);

  ir::Node* rewrite(const ir::Node& node) override;

  [[nodiscard]] ir::Node* extent(std::size_t axis);
  /// Emits the whole kernel for the item at `item`, if there is one.
  void run_item();

  /// The item that copied code is for. It starts as the thread's own id, and threads past the end in y or z are gone.
  std::array<ir::Node*, 3> item{};  // NOLINT(*-non-private-member-variables-in-classes)

 private:
  ir::Type id_type_;
  ir::Node* done_ = nullptr;
};

}  // namespace dc::source
