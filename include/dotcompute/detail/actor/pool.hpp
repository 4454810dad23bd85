// A worker's way into its family's pool of blocks. The blocks that a handler touches form a list, which is walked once
// it has ended. What a rollback reads is written with atomics, so that it is right after a fault.
#pragma once

#include <cstdint>

#include "dotcompute/detail/actor/outbox.hpp"

namespace dc::actor {

template <class A>
class Pool {
 public:
  explicit Pool(const Arguments<A>& arguments) : arguments_(arguments) {}

  // In a handler of `actor`. It gets only copies, since a pointer into the pool is checked only against all of it.

  template <class T>
  Block<T> rent(Address<A> actor, Outbox& outbox, const T& value) {
    Control& control = memory().control[0];
    const std::uint32_t position = atomic_add(control.first_free, 1);
    const std::uint32_t end = outbox.is_alone() ? control.end_free : control.end_free_at_start;
    if (static_cast<std::int32_t>(end - position) <= 0) {
      outbox.is_alone() ? atomic_store(control.first_free, position) : outbox.block(blocked_by_pool);
      fail("the family's pool has no free block; give some back, or spawn it with more .blocks");
    }
    const std::uint32_t index = ring(position);
    BlockInfo& info = memory().block_info[index];
    atomic_store(info.owner, actor.index + 1);
    mark(index, BlockInfo::rented);
    const Block<T> block{index, atomic_load(info.generation), actor.family};
    store(block, value);
    return block;
  }

  template <class T>
  [[nodiscard]] T read(Address<A> actor, Block<T> block) const {
    check(actor, block);
    return value_of(block);
  }

  template <class T>
  void write(Address<A> actor, Block<T> block, const T& value) {
    if ((check(actor, block) & (BlockInfo::rented | BlockInfo::written)) == 0) {
      saved(block.index) = cell(block.index);
      mark(block.index, BlockInfo::written);
    }
    store(block, value);
  }

  template <class T>
  void give_back(Address<A> actor, Block<T> block) {
    check(actor, block);
    mark(block.index, BlockInfo::returned);
  }

  // After a handler.

  void commit() {
    unmark([&](std::uint32_t index, std::uint32_t marks) {
      if ((marks & BlockInfo::returned) != 0) free(index);
    });
  }

  void roll_back() {
    unmark([&](std::uint32_t index, std::uint32_t marks) {
      if ((marks & BlockInfo::written) != 0) cell(index) = saved(index);
      if ((marks & BlockInfo::rented) != 0) free(index);
    });
  }

 private:
  [[nodiscard]] const Memory& memory() const { return arguments_.memory; }
  [[nodiscard]] CellOf<A>& cell(Word index) const { return arguments_.cells[2 * index]; }
  [[nodiscard]] CellOf<A>& saved(Word index) const { return arguments_.cells[(2 * index) + 1]; }
  [[nodiscard]] std::uint32_t& ring(std::uint32_t position) const {
    return memory().free_blocks[position & (memory().free_blocks.size() - 1)];
  }

  template <class T>
  [[nodiscard]] T& value_of(Block<T> block) const {
    static_assert(CellOf<A>::template holds<T>,
                  "the actor does not list this type in 'using Blocks = dc::Blocks<...>'");
    return *reinterpret_cast<T*>(&cell(block.index));
  }

  template <class T>
  void store(Block<T> block, const T& value) const {
    ::new (static_cast<void*>(&value_of(block))) T(value);
  }

  /// Returns the block's marks.
  template <class T>
  std::uint32_t check(Address<A> actor, Block<T> block) const {  // NOLINT(modernize-use-nodiscard)
    if (!block) fail("a dc::Block is empty");
    if (block.family != actor.family) fail("a dc::Block is used by another actor than the one that rented it");
    const BlockInfo& info = memory().block_info[block.index];
    if (atomic_load(info.generation) != block.generation) fail("a dc::Block is used after it was given back");
    if (atomic_load(info.owner) != actor.index + 1)
      fail("a dc::Block is used by another actor than the one that rented it");
    const std::uint32_t marks = atomic_load(info.marks);
    if ((marks & BlockInfo::returned) != 0) fail("a dc::Block is used after it was given back");
    return marks;
  }

  void mark(std::uint32_t index, BlockInfo::Mark mark) {
    BlockInfo& info = memory().block_info[index];
    const std::uint32_t before = atomic_load(info.marks);
    atomic_store(info.marks, before | mark);
    if (before != 0) return;
    info.next = last_marked_;
    last_marked_ = index + 1;
  }

  template <class Visit>
  void unmark(const Visit& visit) {
    if constexpr (RentsBlocks<A>) {
      for (std::uint32_t next = last_marked_; next != 0;) {
        const std::uint32_t index = next - 1;
        BlockInfo& info = memory().block_info[index];
        const std::uint32_t marks = atomic_load(info.marks);
        atomic_store(info.marks, 0);
        next = info.next;
        visit(index, marks);
      }
      last_marked_ = 0;
    }
  }

  void free(std::uint32_t index) const {
    BlockInfo& info = memory().block_info[index];
    atomic_store(info.owner, 0);
    atomic_store(info.generation, next_generation(atomic_load(info.generation)));
    ring(atomic_add(memory().control[0].end_free, 1)) = index;
  }

  const Arguments<A>& arguments_;
  volatile std::uint32_t last_marked_ = 0;
};

}  // namespace dc::actor
