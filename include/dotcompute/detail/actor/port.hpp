// The two rings through which a resident loop and the host talk, in memory that both map.
//
// Each word has one writing side, since a bus may have no atomics. It holds 32 bits of data and its own position as a
// tag, so it is new exactly when the tag is the one expected. No fence and no second trip over the bus is needed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "dotcompute/atomic.hpp"
#include "dotcompute/detail/actor/layout.hpp"

namespace dc::actor::port {

inline constexpr Word recall_bit = Word{1} << 32U;

/// What the loop has done so far. The counts wrap.
struct Tally {
  std::uint32_t report_words;
  std::uint32_t read;  ///< Its position in the inbound ring.
  std::uint32_t handled;
  std::uint32_t sent;
  std::uint32_t has_mail;
};

inline constexpr std::uint32_t tally_words = sizeof(Tally) / sizeof(std::uint32_t);

/// One ring, from either side.
class Ring {
 public:
  explicit Ring(Port::Words& words) : words_(words) {}

  void write(std::uint32_t position, std::uint32_t data) const {
    atomic_store(at(position), (Word{position} << 32U) | data, Order::relaxed, Scope::system);
  }
  void write_word(std::uint32_t position, Word data) const {
    write(position, static_cast<std::uint32_t>(data));
    write(position + 1, static_cast<std::uint32_t>(data >> 32U));
  }

  /// Returns whether all `count` were there. It reads each before it looks at any, so that the reads overlap.
  bool read(std::uint32_t position, std::uint32_t* data, std::uint32_t count) const {
    std::uint32_t stale = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Word word = atomic_load(at(position + i), Order::relaxed, Scope::system);
      stale |= static_cast<std::uint32_t>(word >> 32U) ^ (position + i);
      data[i] = static_cast<std::uint32_t>(word);
    }
    return stale == 0;
  }
  bool read_words(std::uint32_t position, std::span<Word> data) const {
    for (Word& word : data) {
      std::array<std::uint32_t, 2> halves{};
      if (!read(std::exchange(position, position + 2), halves.data(), 2)) return false;
      word = halves[0] | (Word{halves[1]} << 32U);
    }
    return true;
  }

 private:
  [[nodiscard]] Word& at(std::uint32_t position) const { return words_[position % Port::ring_words]; }

  Port::Words& words_;
};

}  // namespace dc::actor::port
