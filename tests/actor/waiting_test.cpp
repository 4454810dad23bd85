// Asks between actors, held mail, and cycles of both.
#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Waiting);

struct Caller;

struct Call {
  dc::Address<Probe> to;
  int value = 0;
  bool holds = true;
};
struct CallPeer {
  dc::Address<Caller> to;
  bool fails = false;
};
struct Question {
  bool fails;
};

struct Caller {
  using Messages = dc::Messages<Call, CallPeer, Question, Note, std::int64_t, dc::AskFailed>;

  std::array<std::int64_t, 6> log{};
  std::uint32_t events = 0;
  std::uint32_t overlaps = 0;  ///< Messages that were handled while a reply was awaited.
  bool waits = false;

  void record(std::int64_t event) { log[events++ % log.size()] = event; }

  void on(Call m, dc::Context<Caller>& context) {
    overlaps += std::exchange(waits, m.holds) ? 1 : 0;
    m.holds ? context.ask_and_hold(m.to, Note{m.value}) : context.ask(m.to, Note{m.value});
  }
  static void on(CallPeer m, dc::Context<Caller>& context) { context.ask_and_hold(m.to, Question{m.fails}); }
  static std::int64_t on(Question m) {
    if (m.fails) dc::fail("no answer");
    return 42;
  }
  void on(Note m) { overlaps += waits ? 1 : 0, record(m.value); }
  void on(std::int64_t reply) { waits = false, record(reply); }
  void on(dc::AskFailed m) { waits = false, record(-100 * (1 + static_cast<std::int64_t>(m.cause)) - m.asked); }
};

TEST_P(Waiting, TheReplyComesAsAMessage) {
  const auto callers = spawn<Caller>(1);
  const auto probes = spawn<Probe>(1);
  probes.pause();
  callers.tell(0, Call{probes.address(0), 7, false});
  callers.ask(0, Note{1}).get();
  probes.resume();
  system().drain();
  EXPECT_THAT(callers.state(0).log, ElementsAre(1, 7, 0, 0, 0, 0));
}

TEST_P(Waiting, HeldMailFollowsTheReply) {
  const auto callers = spawn<Caller>(2);
  const auto probes = spawn<Probe>(1);
  probes.pause();
  callers.ask(0, Call{probes.address(0), 7}).get();
  callers.tell(0, Note{1});
  callers.tell(0, Note{2});
  callers.tell(0, Note{3}, dc::Priority::urgent);
  callers.ask(1, Note{}).get();
  EXPECT_EQ(callers.state(0).events, 0);
  probes.resume();
  system().drain();
  EXPECT_THAT(callers.state(0).log, ElementsAre(7, ::testing::_, ::testing::_, ::testing::_, 0, 0));
  std::array log = callers.state(0).log;
  EXPECT_LT(std::ranges::find(log, 1), std::ranges::find(log, 2));
  EXPECT_THAT(counts(callers), ElementsAre(6, 6, 0, 0, 0));
}

TEST_P(Waiting, ALongBacklogOfCallsRunsOneAtATime) {
  const auto callers = spawn<Caller>(3);
  const auto probes = spawn<Probe>(3);
  const int count = device().info().kind == dc::DeviceKind::cpu ? 30'000 : 150;
  for (int i = 0; i < count; ++i) {
    for (std::size_t id = 0; id < 3; ++id) callers.tell(id, Call{probes.address(id), i}), callers.tell(id, Note{});
  }
  system().drain();
  for (const Caller& state : callers.states()) EXPECT_TRUE(state.events == 2U * count && state.overlaps == 0);
  for (const Probe& state : probes.states()) EXPECT_TRUE(state.last == count - 1 && state.out_of_order == 0);
}

TEST_P(Waiting, DropOldestTakesHeldMailFirstAndSparesTheReply) {
  const auto callers = spawn<Caller>(2, {.mailbox = 4, .overflow = dc::Overflow::drop_oldest});
  const auto probes = spawn<Probe>(1);
  probes.pause();
  callers.ask(0, Call{probes.address(0), 77}).get();
  for (int i = 0; i < 12; ++i) callers.tell(0, Note{i}), callers.ask(1, Note{}).get();
  callers.pause();
  probes.resume();
  ASSERT_TRUE(eventually([&] { return probes.stats().handled == 1; }));
  for (int i = 12; i < 14; ++i) callers.tell(0, Note{i});
  ASSERT_TRUE(eventually([&] { return callers.stats().queued == 4; }));
  callers.resume();
  system().drain();
  EXPECT_THAT(callers.state(0).log, ElementsAre(77, 11, 12, 13, 0, 0));

  probes.pause();
  callers.ask(0, Call{probes.address(0), 1}).get();
  callers.pause();
  probes.resume();
  ASSERT_TRUE(eventually([&] { return probes.stats().handled == 2; }));
  for (int i = 0; i < 1000; ++i) callers.tell(1, Note{i});
  EXPECT_TRUE(eventually([&] { return callers.stats().queued == 4; }));
  callers.resume();
  system().drain();
  EXPECT_FALSE(callers.state(0).waits);
}

TEST_P(Waiting, AnAskThatFailsEndsTheWait) {
  const auto callers = spawn<Caller>(3);
  const auto stopped = spawn<Probe>(4);
  stopped.stop();
  callers.tell(0, CallPeer{callers.address(2), true});
  callers.tell(0, Call{stopped.address(3)});
  callers.tell(0, Note{5});
  callers.tell(1, Call{stopped.address(1), 0, false});
  system().drain();
  EXPECT_THAT(callers.state(0).log, ElementsAre(-102, -303, 5, 0, 0, 0));
  EXPECT_THAT(callers.state(1).log, ElementsAre(-301, 0, 0, 0, 0, 0));
}

TEST_P(Waiting, ACycleIsReportedAndBroken) {
  const auto left = spawn<Caller>(2, {.name = "left"});
  const auto right = spawn<Caller>(2, {.name = "right"});
  system().pause();
  // Urgent, so that each has asked before any is asked.
  left.tell(0, CallPeer{left.address(1)}, dc::Priority::urgent);
  left.tell(1, CallPeer{left.address(0)}, dc::Priority::urgent);
  right.tell(0, CallPeer{right.address(0)});
  right.tell(1, CallPeer{left.address(0)});
  system().resume();
  system().drain();

  std::vector<std::string> reasons;
  for (const dc::DeadLetter& letter : system().dead_letters()) reasons.push_back(letter.reason);
  EXPECT_THAT(reasons,
              ::testing::UnorderedElementsAre(AllOf(HasSubstr("deadlock"), EndsWith(": left[0] -> left[1] -> left[0]")),
                                              EndsWith(": right[0] -> right[0]")));
  EXPECT_TRUE(left.state(0).log[0] == -401 && left.state(1).log[0] == 42);
  EXPECT_TRUE(right.state(0).log[0] == -400 && right.state(1).log[0] == 42);
}

TEST_P(Waiting, ALongCycleIsBrokenOnceWhileOthersAreBusy) {
  const std::size_t count = scaled(2000, 40);
  const auto ring = spawn<Caller>(count);
  spawn<Probe>(1).tell(0, Token{-1});
  ring.pause();
  for (std::size_t i = 0; i < count; ++i) ring.tell(i, CallPeer{ring.address((i + 1) % count)});
  ring.resume();
  ASSERT_TRUE(eventually([&] { return ring.stats().queued == 0; }));
  ASSERT_THAT(system().dead_letters(), SizeIs(1));
  EXPECT_THAT(system().dead_letters()[0].reason, HasSubstr(std::to_string(count - 32) + " more"));
  for (const Caller& state : ring.states()) ASSERT_EQ(state.events, 1);
}

}  // namespace
