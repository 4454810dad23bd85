// An actor for most tests: it adds up what it is told, logs it, and does as it is ordered.
#pragma once

#include <array>
#include <cstdint>
#include <dotcompute/actor.hpp>
#include <vector>

#include "setups.hpp"

struct Probe;

struct Note {
  int value;
};
struct Total {};
/// Changes the state and sends a note to `to`, and then fails.
struct Boom {
  std::uint32_t to = 0;
};
/// Sends `count` notes that count up from 0.
struct Burst {
  dc::Address<Probe> to;
  int count = 1;
  dc::Priority priority = dc::Priority::normal;
};
/// Goes round the family until `left` is 0, or for ever if it is negative.
struct Token {
  int left;
  std::uint32_t stride = 1;
  dc::Priority priority = dc::Priority::normal;
};
/// Answers with two of one level less, to `back` or else to the next actor.
struct Split {
  int levels;
  dc::Address<Probe> back{};
};
struct Emit {
  dc::Address<dc::Inbox<Note>> to;
  int count = 1;
};
struct Later {
  std::chrono::milliseconds delay;
  std::uint32_t to;
  int value;
};
/// Sets two timers for more of itself.
struct Breed {};
struct Quit {};

struct Probe {
  using Messages = dc::Messages<Note, Total, Boom, Burst, Token, Split, Emit, Later, Breed, Quit>;

  std::int64_t total = 0;
  std::uint32_t notes = 0;
  std::uint32_t out_of_order = 0;  ///< Notes that were not one more than the one before.
  std::array<int, 12> log{};       ///< The first notes.
  int last = -1;

  [[nodiscard]] std::vector<int> logged() const {
    return {log.begin(), log.begin() + std::min<std::size_t>(notes, log.size())};
  }

  std::int64_t on(Note m) {
    if (notes < log.size()) log[notes] = m.value;
    ++notes;
    out_of_order += m.value != last + 1 ? 1 : 0;
    last = m.value;
    return total += m.value;
  }
  [[nodiscard]] std::int64_t on(Total /*m*/) const { return total; }
  static constexpr unsigned boom_line = __LINE__ + 4;
  void on(Boom m, dc::Context<Probe>& context) {
    total += 1000;
    context.tell(m.to, Note{1000});
    dc::fail("boom");
  }
  static void on(Burst m, dc::Context<Probe>& context) {
    for (int i = 0; i != m.count; ++i) context.tell(m.to, Note{i}, m.priority);
  }
  void on(Token m, dc::Context<Probe>& context) {
    ++total;
    if (m.left == 0) return;
    context.tell((context.id() + m.stride) % context.family_size(),
                 Token{m.left - (m.left > 0 ? 1 : 0), m.stride, m.priority}, m.priority);
  }
  static void on(Split m, dc::Context<Probe>& context) {
    const dc::Address<Probe> to = m.back ? m.back : context.address((context.id() + 1) % context.family_size());
    for (int i = 0; i < 2 && m.levels != 0; ++i) context.tell(to, Split{m.levels - 1, context.self()});
  }
  static void on(Emit m, dc::Context<Probe>& context) {
    for (int i = 0; i != m.count; ++i) context.tell(m.to, Note{i});
  }
  static void on(Later m, dc::Context<Probe>& context) { context.tell_after(m.delay, m.to, Note{m.value}); }
  static void on(Breed m, dc::Context<Probe>& context) {
    for (int i = 0; i < 2; ++i) context.tell_after(1ms, context.self(), m);
  }
  static void on(Quit /*m*/, dc::Context<Probe>& context) { context.stop(); }
};

/// Publishes a `Namesake` from the unnamed namespace of probe.cpp.
std::size_t publish_a_namesake(const dc::ActorSystem& system);

// Its kernels are compiled once, in probe.cpp.
extern template dc::actor::Kernels dc::actor::kernels_of<Probe>();
