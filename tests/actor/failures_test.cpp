#include <cassert>
#include <span>
#include <stdexcept>

#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Failures);

TEST_P(Failures, AFailedHandlerLeavesOnlyItsLetter) {
  const auto probes = spawn<Probe>(4, {.name = "probes"});
  const auto before = std::chrono::system_clock::now();
  probes.tell(2, Note{1});
  probes.tell(2, Boom{3});
  probes.tell(2, Note{2});
  system().drain();
  EXPECT_THAT(probes.ask_all(Total{}).get(), ElementsAre(0, 0, 3, 0));
  EXPECT_THAT(counts(probes), ElementsAre(7, 6, 1, 0, 0));

  const std::vector<dc::DeadLetter> letters = system().dead_letters();
  ASSERT_THAT(letters, SizeIs(1));
  const dc::DeadLetter& letter = letters[0];
  EXPECT_EQ(letter.family, "probes");
  EXPECT_EQ(letter.actor, 2);
  EXPECT_EQ(letter.reason, "boom");
  EXPECT_THAT(letter.file, EndsWith("probe.hpp"));
  EXPECT_EQ(letter.line, Probe::boom_line);
  EXPECT_TRUE(before <= letter.time && letter.time <= std::chrono::system_clock::now());
  EXPECT_EQ(letter.message<Boom>().to, 3);
  EXPECT_FALSE(letter.holds<Note>());
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { (void)letter.message<Note>(); }),
              HasSubstr("holds Boom, not Note"));
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { probes.ask(1, Boom{}).get(); }),
              HasSubstr("probe.hpp:" + std::to_string(Probe::boom_line) + ": boom; in actor 1 of 'probes' on "));
}

TEST_P(Failures, OnlyTheNewestLettersAreKept) {
  restart({.dead_letters = 3});
  const auto probes = spawn<Probe>(10);
  for (std::uint32_t i = 0; i < 10; ++i) probes.tell(0, Boom{i});
  system().drain();
  EXPECT_EQ(system().dead_letters().front().message<Boom>().to, 7);
  EXPECT_THAT(system().take_dead_letters(), SizeIs(3));
  EXPECT_THAT(system().dead_letters(), IsEmpty());
  EXPECT_EQ(system().dead_letter_count(), 10);
}

TEST_P(Failures, ManyFailAtOnce) {
  const std::size_t count = scaled(200'000, 1500);
  const auto probes = spawn<Probe>(count);
  probes.tell_all(Boom{});
  probes.tell_all(Token{1});
  system().drain();
  for (const Probe& state : probes.states()) ASSERT_EQ(state.total, 2);
  EXPECT_THAT(counts(probes), ElementsAre(3 * count, 2 * count, count, 0, 0));
}

TEST_P(Failures, ABadAddressFailsTheHandler) {
  const auto probes = spawn<Probe>(2);
  const auto reason = [&](const auto& message) {
    return error_of(dc::ErrorKind::fault, [&] { probes.ask(0, message).get(); });
  };
  dc::ActorSystem other(dc::Device::open("sim"));
  dc::Address<Probe> past = probes.address(1);
  ++past.index;
  EXPECT_THAT(reason(Boom{2}), HasSubstr("an actor's index is out of range: index 2, extent 2"));
  EXPECT_THAT(reason(Burst{}), HasSubstr("an address is empty"));
  EXPECT_THAT(reason(Emit{}), HasSubstr("an address is empty"));
  EXPECT_THAT(reason(Burst{other.spawn<Probe>(2).address(0)}), HasSubstr("another actor system"));
  EXPECT_THAT(reason(Burst{past}), HasSubstr("names no actor"));
}

enum class Way : std::uint8_t { index, span, divide, assertion, exception, loop, nested_loops, jump };
struct Crash {
  Way way;
  int n;
};
struct Fragile {
  using Messages = dc::Messages<Crash>;
  std::array<int, 4> cells{};
  unsigned spins = 0;

  int on(Crash m) {
    ++spins;
    switch (m.way) {
      case Way::index: return cells[m.n] = 1;
      case Way::span: return std::span<int>(cells).data()[m.n] = 1;
      case Way::divide: return 7 / m.n;
      case Way::assertion: assert(m.n != 0); break;
      case Way::exception: throw std::range_error("thrown");
      case Way::loop:
        for (int i = 0; i != m.n; i += 2) spins = (spins * 3) + 1;
        break;
      case Way::nested_loops:
        for (int i = 0; i < m.n; ++i) {
          for (int j = 0; j < m.n; ++j) spins = (spins * 3) + 1;
        }
        break;
      case Way::jump:
        if (m.n == 0) goto inside;
        for (;;) {
          ++spins;
        inside:
          ++cells[spins % 4];
        }
    }
    return 0;
  }
};

TEST_P(Failures, EachKindOfFaultIsCaught) {
  const auto actors = spawn<Fragile>(3, {.step_budget = 1000});
  const auto reason = [&](Way way, int n) {
    return error_of(dc::ErrorKind::fault, [&] { actors.ask(1, Crash{way, n}).get(); });
  };
  EXPECT_THAT(reason(Way::exception, 0), HasSubstr("thrown"));
  if (!is_host_code()) {
    EXPECT_THAT(reason(Way::index, 4), AllOf(HasSubstr("failures_test.cpp"), HasSubstr("index 4, extent 4")));
    EXPECT_THAT(reason(Way::span, 5), HasSubstr("out of range"));  // It would be in the next actor.
    EXPECT_THAT(reason(Way::divide, 0), HasSubstr("division by zero"));
    EXPECT_THAT(reason(Way::assertion, 0), HasSubstr("assertion 'm.n != 0' failed"));
    for (const Way way : {Way::loop, Way::nested_loops, Way::jump})
      EXPECT_THAT(reason(way, 41), AllOf(HasSubstr("failures_test.cpp"), HasSubstr("step budget")));
  }
  for (const Fragile& state : actors.states()) EXPECT_EQ(state.spins + state.cells[0] + state.cells[1], 0);
  EXPECT_EQ(reason(Way::nested_loops, 25), "no error");
  EXPECT_EQ(actors.ask(1, Crash{Way::divide, 2}).get(), 3);
}

struct Scribbler {
  using Messages = dc::Messages<Note>;
  using Shared = dc::Buffer<int>;

  static void on(Note m, dc::Context<Scribbler>& context) { context.shared()[0] = m.value; }
};

TEST(Spawn, RefusesWhatCouldNotWork) {
  dc::ActorSystem system(dc::Device::open("cpu"));
  const auto refusal = [&](dc::FamilyOptions options) {
    return error_of(dc::ErrorKind::invalid_argument, [&] { system.spawn<Probe>(1, std::move(options)); });
  };
  const auto first = system.spawn<Probe>(1, {.name = "family 2"});
  EXPECT_THAT(refusal({.name = "family 2"}), HasSubstr("has a family of that name"));
  EXPECT_THAT(refusal({.mailbox = 9, .max_mailbox = 8}), HasSubstr("less than its mailbox"));
  EXPECT_THAT(refusal({.step_budget = 0}), HasSubstr("step_budget"));
  EXPECT_THAT(refusal({.latency_buckets = {2ms, 1ms}}), HasSubstr("latency_buckets"));
  dc::ActorSystem other(dc::Device::open("cpu"));
  EXPECT_THAT(refusal({.supervisor = other.supervisor()}), HasSubstr("another actor system"));
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { system.spawn<Probe>(-1); }), HasSubstr("negative"));
  EXPECT_THAT(error_of(dc::ErrorKind::limit, [&] { system.spawn<Probe>(1ULL << 32U); }), HasSubstr("limit"));
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { system.spawn<Scribbler>(1, {}, dc::Buffer<int>(1)); }),
              HasSubstr("writes to a buffer in its Shared"));

  const auto second = system.spawn<Probe>(1);
  EXPECT_EQ(second.name(), "family 3");
  first.tell(0, Burst{second.address(0), 3});
  system.drain();
  EXPECT_EQ(second.state(0).total, 3);

  dc::ActorSystem resident(dc::Device::open("cpu"), {.resident = true});
  EXPECT_THAT(error_of(dc::ErrorKind::unsupported, [&] { resident.spawn<Probe>(1); }), HasSubstr("resident"));
}

}  // namespace
