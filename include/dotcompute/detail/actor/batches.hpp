// Batches that start in buffers, and never leave the device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dotcompute/atomic.hpp"
#include "dotcompute/detail/actor/host.hpp"

namespace dc::actor {

/// Throws if an id is not below `count`, or if a launch that made either buffer faulted.
template <class I, class M>
void check_batch(const Family& family, const Buffer<I>& ids, const Buffer<M>& messages, std::size_t count) {
  constexpr std::size_t most_at_once = UINT32_MAX;
  for (std::size_t first = 0; first < ids.size(); first += most_at_once) {
    const Buffer<I> part = ids.slice(first, std::min(ids.size() - first, most_at_once));
    const Buffer<std::uint32_t> bad(2);
    side_stream(family).for_each(part.size(), [=](std::uint32_t i) {
      if (static_cast<std::size_t>(part[i]) < count) return;
      atomic_max(bad[0], i + 1);
      // A fault follows only the buffers that a launch can read.
      atomic_or(bad[1], *reinterpret_cast<const unsigned char*>(&messages[0]));
    });
    if (const std::uint32_t place = bad.read()[0]; place != 0)
      throw_bad_actor(family, static_cast<std::size_t>(part.slice(place - 1, 1).read()[0]));
  }
}

template <class A, class I, class M>
void write_slots(const Delivery& to, const Buffer<I>& all_ids, const Buffer<M>& all_messages) {
  const Buffer<I> ids = all_ids.slice(to.first, to.count);
  const Buffer<M> messages = all_messages.slice(to.first, to.count);
  const auto write = [ids, messages, heap = to.heap, queue = to.queue](std::uint32_t i) {
    const Word at = queue.slot(queue.tail + i, slot_words<A>());
    heap[at] = Header::of(static_cast<std::uint32_t>(ids[i]), kind_of<A, M>()).bits;
    const auto words = to_words(messages[i]);
    for (std::size_t word = 0; word < words.size(); ++word) heap[at + 1 + word] = words[word];
  };
  to.stream.for_each(to.count, write);
}

}  // namespace dc::actor
