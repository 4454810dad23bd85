// Many senders, full mailboxes and failing handlers, against a sequential model. What a message causes depends only on
// its seed, so the totals are the same in any schedule; the order is checked by numbering each sender's messages.
#include "setups.hpp"

namespace {

RUN_IN_SETUPS(Stress);

constexpr std::uint32_t family_size = 48;
constexpr std::uint32_t threads = 4;
constexpr std::uint32_t senders = (2 * family_size) + threads;

std::uint32_t mix(std::uint32_t x) {
  x = (x ^ (x >> 16U)) * 0x9e3779b1U;
  x = (x ^ (x >> 15U)) * 0x85ebca77U;
  return x ^ (x >> 16U);
}

struct Work {
  std::uint32_t seed;
  std::uint16_t depth;
  std::uint16_t sender;
  std::uint32_t number = 0;  ///< It rises for each sender.

  [[nodiscard]] std::uint32_t target() const { return mix(seed + 1) % (2 * family_size); }
  [[nodiscard]] std::uint32_t priority() const { return mix(seed + 2) % 8 < 5 ? 2 : mix(seed + 3) % 4; }
  [[nodiscard]] bool fails() const { return mix(seed + 4) % 9 == 0; }
  [[nodiscard]] std::uint32_t children() const { return depth == 0 ? 0 : mix(seed + 5) % 4; }
  [[nodiscard]] Work child(std::uint32_t i, std::uint32_t from, std::uint32_t count) const {
    return {mix(seed + 6 + i), static_cast<std::uint16_t>(depth - 1), static_cast<std::uint16_t>(from), count};
  }
};

struct Node;

struct Introduce {
  std::array<dc::Address<Node>, 2> families;
  std::uint32_t first;
};

struct Node {
  using Messages = dc::Messages<Introduce, Work>;
  using Blocks = dc::Blocks<std::uint64_t>;

  Introduce world{};
  std::uint32_t sent = 0;
  std::uint32_t mistakes = 0;
  std::uint64_t total = 0;
  dc::Block<std::uint64_t> copy_of_total{};
  std::array<std::array<std::uint32_t, 4>, senders> last{};

  void on(const Introduce& m, dc::Context<Node>& context) {
    world = m;
    copy_of_total = context.rent<std::uint64_t>();
  }

  std::uint32_t on(Work m, dc::Context<Node>& context) {
    mistakes += std::exchange(last[m.sender][m.priority()], m.number) >= m.number ? 1 : 0;
    mistakes += context.read(copy_of_total) != total ? 1 : 0;
    total += m.seed;
    context.write(copy_of_total, total);
    if (m.seed % 3 == 0) context.give_back(std::exchange(copy_of_total, context.rent(total)));
    for (std::uint32_t i = 0; i < m.children(); ++i) {
      const Work child = m.child(i, world.first + context.id(), ++sent);
      dc::Address<Node> to = world.families[child.target() / family_size];
      to.index = child.target() % family_size;
      context.tell(to, child, static_cast<dc::Priority>(child.priority()));
    }
    if (m.fails()) dc::fail("by its seed");
    return ~m.seed;
  }
};

struct Model {
  std::array<std::uint64_t, 2 * family_size> totals{};
  std::array<std::uint64_t, 2> handled{family_size, family_size};
  std::array<std::uint64_t, 2> failed{};

  void run(const Work& work) {
    ++(work.fails() ? failed : handled)[work.target() / family_size];
    if (work.fails()) return;
    totals[work.target()] += work.seed;
    for (std::uint32_t i = 0; i < work.children(); ++i) run(work.child(i, 0, 0));
  }
};

Work first_work(std::uint32_t seed, std::uint32_t thread, std::uint32_t number) {
  return {mix(mix(seed * threads + thread) + number), static_cast<std::uint16_t>(mix(number) % 8),
          static_cast<std::uint16_t>((2 * family_size) + thread), number};
}

TEST_P(Stress, MatchesASequentialModel) {
  const bool is_cpu = device().info().kind == dc::DeviceKind::cpu;
  const std::uint32_t each = is_cpu ? 5000 : (is_host_code() ? 400 : 60);
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    restart({});
    const dc::Supervisor supervisor =
        system().supervisor({.directive = dc::Directive::resume, .retries = seed % 2, .backoff = 10us});
    const std::array families{
        spawn<Node>(family_size, {.mailbox = 8U << (3 * seed), .blocks = family_size + 1}),
        spawn<Node>(family_size, {.mailbox = 200, .supervisor = seed != 0 ? supervisor : dc::Supervisor()})};
    for (const std::uint32_t i : {0, 1})
      families[i].ask_all(Introduce{{families[0].address(0), families[1].address(0)}, i * family_size}).get();

    const auto send = [&](std::uint32_t thread) {
      std::vector<std::pair<Work, dc::Future<std::uint32_t>>> asks;
      for (std::uint32_t number = 1; number <= each; ++number) {
        const Work work = first_work(seed, thread, number);
        const dc::Actors<Node>& family = families[work.target() / family_size];
        const std::size_t id = work.target() % family_size;
        const auto priority = static_cast<dc::Priority>(work.priority());
        switch (mix(work.seed) % 64) {
          case 0: system().drain(); break;
          case 1: ASSERT_EQ(family.state(id).mistakes, 0); break;
          case 2: ASSERT_LE(family.stats().queued, family.stats().sent); break;
          default: break;
        }
        if (number % 3 == 0) {
          asks.emplace_back(work, family.ask(id, work, {.priority = priority}));
        } else if (!family.try_tell(id, work, priority)) {
          family.tell(id, work, priority);
        }
      }
      for (const auto& [work, answer] : asks) {
        const std::string error = error_of(dc::ErrorKind::fault, [&] { ASSERT_EQ(answer.get(), ~work.seed); });
        ASSERT_THAT(error, HasSubstr(work.fails() ? "by its seed" : "no error"));
      }
    };
    {
      std::vector<std::jthread> running;
      running.reserve(threads);
      for (std::uint32_t thread = 0; thread < threads; ++thread) running.emplace_back(send, thread);
    }
    system().drain();

    Model model;
    for (std::uint32_t thread = 0; thread < threads; ++thread) {
      for (std::uint32_t number = 1; number <= each; ++number) model.run(first_work(seed, thread, number));
    }
    for (const std::uint32_t i : {0, 1}) {
      EXPECT_THAT(counts(families[i]),
                  ElementsAre(model.handled[i] + model.failed[i], model.handled[i], model.failed[i], 0, 0));
      const std::vector<Node> states = families[i].states();
      for (std::uint32_t id = 0; id < family_size; ++id) {
        ASSERT_EQ(states[id].total, model.totals[(i * family_size) + id]) << "actor " << id;
        ASSERT_EQ(states[id].mistakes, 0) << "actor " << id;
      }
      for (const dc::StopReport::Leak leak : families[i].stop().unreturned) EXPECT_EQ(leak.blocks, 1);
    }
    EXPECT_EQ(system().dead_letter_count(), model.failed[0] + model.failed[1]);
  }
}

}  // namespace
