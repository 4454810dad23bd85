#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Blocks);

struct Link {
  int value = 0;
  dc::Block<Link> next{};
};
struct Push {
  int value;
  int count = 1;
};
struct Pop {};
struct Top {};
struct Peek {
  dc::Block<Link> link;
};
/// Rents, writes and gives back, and then fails.
struct Thrash {};

struct Stack {
  using Messages = dc::Messages<Push, Pop, Top, Peek, Thrash, Total, Quit>;
  using Blocks = dc::Blocks<Link, std::array<double, 9>>;
  using Context = dc::Context<Stack>;
  dc::Block<Link> top;

  void on(Push m, Context& context) {
    for (int i = 0; i < m.count; ++i) top = context.rent(Link{m.value, top});
  }
  int on(Pop /*m*/, Context& context) {
    const Link link = context.read(top);
    context.give_back(std::exchange(top, link.next));
    return link.value;
  }
  [[nodiscard]] dc::Block<Link> on(Top /*m*/) const { return top; }
  static void on(Quit /*m*/, Context& context) { context.stop(); }
  static int on(Peek m, Context& context) { return context.read(m.link).value; }
  void on(Thrash /*m*/, Context& context) {
    const auto scratch = context.rent<std::array<double, 9>>();
    context.write(scratch, {1, 2, 3});
    for (dc::Block<Link> at = top; at; at = context.read(at).next)
      for (const int value : {100, 200}) context.write(at, {value, context.read(at).next});
    const dc::Block<Link> old = top;
    on(Pop{}, context);
    on(Push{-1}, context);
    context.give_back(scratch);
    context.give_back(old);
  }
  [[nodiscard]] int on(Total /*m*/, const Context& context) const {
    int total = 0;
    for (dc::Block<Link> at = top; at; at = context.read(at).next) total += context.read(at).value;
    return total;
  }
};

TEST_P(Blocks, WritesRentsAndReturnsRollBack) {
  const auto stacks = spawn<Stack>(1, {.blocks = 5});
  for (const int value : {1, 2, 3}) stacks.tell(0, Push{value});
  for (int i = 0; i < 400; ++i) stacks.tell(0, Thrash{});
  EXPECT_EQ(stacks.ask(0, Total{}).get(), 6);
  EXPECT_EQ(system().dead_letters().back().reason, "a dc::Block is used after it was given back");
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { stacks.ask(0, Push{9, 3}).get(); }), HasSubstr("no free block"));
  stacks.ask(0, Push{10, 2}).get();
  EXPECT_THAT(stacks.ask_each(std::array<int, 5>{}, Pop{}).get(), ElementsAre(10, 10, 3, 2, 1));
  EXPECT_THAT(stacks.stop().unreturned, IsEmpty());
}

TEST_P(Blocks, AHandleIsGoodOnlyForItsRenterAndItsTime) {
  const auto stacks = spawn<Stack>(2, {.blocks = 1});
  const auto reason = [&](std::size_t id, dc::Block<Link> link) {
    return error_of(dc::ErrorKind::fault, [&] { stacks.ask(id, Peek{link}).get(); });
  };
  stacks.tell(0, Push{4});
  const dc::Block<Link> link = stacks.ask(0, Top{}).get();
  EXPECT_EQ(stacks.ask(0, Peek{link}).get(), 4);
  EXPECT_THAT(reason(1, link), HasSubstr("another actor"));
  EXPECT_THAT(reason(0, {}), HasSubstr("is empty"));
  EXPECT_THAT(reason(0, {7, 1, link.family}), HasSubstr("out of range"));
  const auto others = spawn<Stack>(1, {.blocks = 1});
  others.tell(0, Push{8});
  EXPECT_THAT(reason(0, others.ask(0, Top{}).get()), HasSubstr("another actor"));
  stacks.tell(0, Pop{});
  stacks.tell(0, Push{5});
  EXPECT_THAT(reason(0, link), HasSubstr("after it was given back"));
}

TEST_P(Blocks, ActorsShareThePoolToItsLastBlock) {
  const std::size_t count = scaled(20'000, 300);
  const auto stacks = spawn<Stack>(count, {.blocks = 2 * count});
  for (int round = 1; round <= 3; ++round) {
    stacks.tell_all(Push{round, 2});
    system().drain();
    EXPECT_THAT(stacks.ask_all(Total{}).get(), Each(2 * round));
    // Each of these needs a block that another has only just given back.
    for (std::size_t i = 0; i < count; ++i) stacks.tell(i, Pop{}), stacks.tell(i, Push{round}), stacks.tell(i, Pop{});
    stacks.tell_all(Pop{});
    system().drain();
  }
  EXPECT_EQ(stacks.stats().failed, 0);
  stacks.tell_all(Push{1, 3});
  system().drain();
  EXPECT_EQ(stacks.stats().failed, count - (2 * count / 3));
}

TEST_P(Blocks, StoppingReportsWhatWasNotReturned) {
  const auto stacks = spawn<Stack>(3);
  stacks.tell(2, Push{1, 3});
  stacks.tell(0, Push{1});
  system().drain();
  const std::vector<dc::StopReport::Leak> leaks = stacks.stop().unreturned;
  ASSERT_THAT(leaks, SizeIs(2));
  EXPECT_TRUE(leaks[0].actor == 0 && leaks[0].blocks == 1 && leaks[1].actor == 2 && leaks[1].blocks == 3);
}

TEST_P(Blocks, ThoseOfAnActorThatStopsAreFreedAndReported) {
  const auto stacks =
      spawn<Stack>(3, {.supervisor = system().supervisor({.directive = dc::Directive::stop}), .blocks = 4});
  stacks.tell_each(std::array{0, 1}, Push{1, 2});
  stacks.tell(0, Quit{});
  stacks.tell(1, Peek{});
  system().drain();
  stacks.ask(2, Push{1, 4}).get();
  std::vector<std::size_t> leaks;
  for (const dc::StopReport::Leak leak : stacks.stop().unreturned) leaks.push_back(leak.blocks);
  EXPECT_THAT(leaks, ElementsAre(2, 2, 4));
}

TEST_P(Blocks, ARestartGivesBackThatActorsBlocks) {
  const auto stacks = spawn<Stack>(2, {.supervisor = system().supervisor(), .blocks = 4});
  stacks.tell_all(Push{1, 2});
  stacks.tell(0, Peek{});
  stacks.tell(0, Push{5, 2});
  EXPECT_THAT(stacks.ask_all(Total{}).get(), ElementsAre(10, 2));
}

TEST_P(Blocks, ARetrySucceedsOnceThereIsABlock) {
  const auto stacks =
      spawn<Stack>(2, {.supervisor = system().supervisor({.retries = 10'000, .max_backoff = 5ms}), .blocks = 1});
  stacks.ask(0, Push{1}).get();
  stacks.tell(1, Push{2});
  const auto behind = stacks.ask(1, Pop{});
  EXPECT_FALSE(behind.wait_for(5ms));
  stacks.tell(0, Pop{});
  EXPECT_EQ(behind.get(), 2);
  EXPECT_THAT(counts(stacks), ElementsAre(4, 4, 0, 0, 0));
}

}  // namespace
