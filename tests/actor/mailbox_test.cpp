#include <atomic>
#include <coroutine>
#include <future>
#include <list>
#include <numeric>
#include <ranges>

#include "probe.hpp"

// It has external linkage, so Clang generates its code before it has seen any kernel.
struct Task {
  // NOLINTBEGIN(readability-*): the language's names.
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  // NOLINTEND(readability-*)
};

Task add_up(dc::Actors<Probe> probes, std::promise<std::string> outcome) {  // NOLINT(performance-*): a coroutine.
  std::int64_t total = 0;
  for (int i = 1; i <= 100; ++i) total = co_await probes.ask(0, Note{i});
  try {
    co_await probes.ask(0, Boom{});
  } catch (const dc::Error& error) {
    outcome.set_value(std::to_string(total) + " " + error.what());
  }
}

namespace {

RUN_IN_SETUPS(Mailbox);

std::vector<Note> counting_notes(int count) {
  std::vector<Note> notes;
  notes.reserve(count);
  for (int i = 0; i < count; ++i) notes.push_back({i});
  return notes;
}

TEST_P(Mailbox, AnAskSeesTheTellsBeforeIt) {
  const auto probes = spawn<Probe>(3);
  probes.tell(1, Note{5});
  EXPECT_TRUE(probes.try_tell(1, Note{6}));
  EXPECT_EQ(probes.ask(1, Note{7}).get(), 18);
  EXPECT_THAT(counts(probes), ElementsAre(3, 3, 0, 0, 0));
  probes.ask(2, Token{0}).get();
  EXPECT_EQ(probes.ask(2, Total{}).get(), 1);
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [] { dc::Future<int>().get(); }), HasSubstr("is empty"));
}

TEST_P(Mailbox, ActorsStartValueInitialisedOrFromARange) {
  EXPECT_EQ(spawn<Probe>(1000).state(999).last, -1);
  const std::vector<Probe> states{{.total = 4}, {.total = 9}};
  EXPECT_THAT(system().spawn<Probe>(states).ask_all(Total{}).get(), ElementsAre(4, 9));
  EXPECT_THAT(system().spawn(std::list(states.rbegin(), states.rend())).ask_all(Total{}).get(), ElementsAre(9, 4));
  EXPECT_THAT(system().spawn(dc::Buffer<Probe>(states)).ask_all(Total{}).get(), ElementsAre(4, 9));
}

TEST_P(Mailbox, AFamilyMayBeEmpty) {
  const auto none = spawn<Probe>(0);
  none.tell_all(Note{1});
  EXPECT_THAT(none.ask_all(Total{}).get(), IsEmpty());
  system().drain();
  EXPECT_THAT(none.states(), IsEmpty());
}

TEST_P(Mailbox, EachSenderIsHeardInOrder) {
  const auto senders = spawn<Probe>(300);
  const auto receivers = spawn<Probe>(301);
  const int count = static_cast<int>(scaled(3000, 40));
  for (std::size_t i = 0; i < senders.size(); ++i) senders.tell(i, Burst{receivers.address(i), count});
  receivers.tell_many(std::vector<int>(count, 300), counting_notes(count));
  system().drain();
  for (const Probe& state : receivers.states()) {
    ASSERT_EQ(state.notes, count);
    ASSERT_EQ(state.out_of_order, 0);
  }
}

TEST_P(Mailbox, OneHotReceiverAmongManyKeepsItsOrder) {
  const auto probes = spawn<Probe>(5000);
  const int count = static_cast<int>(scaled(200'000, 6000));
  std::vector<int> ids;
  std::vector<Note> notes;
  for (int i = 0; i < count; ++i) {
    ids.insert(ids.end(), {0, 1 + (i % 4999)});
    notes.insert(notes.end(), {{i}, {i / 4999}});
  }
  probes.tell_many(ids, notes);
  system().drain();
  EXPECT_EQ(probes.state(0).notes, count);
  for (const Probe& state : probes.states()) ASSERT_EQ(state.out_of_order, 0);
}

TEST_P(Mailbox, TokensGoRoundALargeFamily) {
  const std::size_t count = scaled(100'000, 500);
  const auto probes = spawn<Probe>(count);
  probes.tell_all(Token{19, 7});
  system().drain();
  for (const Probe& state : probes.states()) ASSERT_EQ(state.total, 20);
  EXPECT_THAT(counts(probes), ElementsAre(20 * count, 20 * count, 0, 0, 0));
}

TEST_P(Mailbox, RepliesAreGatheredInTheOrderOfTheIds) {
  const auto probes = spawn<Probe>(6);
  EXPECT_THAT(probes.ask_many(std::array{4, 1, 4, 0}, std::array<Note, 4>{{{1}, {2}, {3}, {4}}}).get(),
              ElementsAre(1, 2, 4, 4));
  probes.tell_each(std::views::iota(3, 6), Note{10});
  EXPECT_THAT(probes.ask_each(std::views::iota(2, 5), Total{}).get(), ElementsAre(0, 10, 14));
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { probes.ask_all(Boom{}).get(); }), HasSubstr("boom"));
}

TEST_P(Mailbox, AGatherMayBeLargerThanTheMailbox) {
  const auto probes = spawn<Probe>(scaled(20'000, 500), {.mailbox = 100});
  const std::vector<std::int64_t> totals =
      probes.ask_many(std::views::iota(std::size_t{0}, probes.size()), counting_notes(static_cast<int>(probes.size())))
          .get();
  EXPECT_THAT(totals, ElementsAreArray(counting(probes.size())));
}

TEST_P(Mailbox, ABatchFromBuffersKeepsItsPlace) {
  const auto probes = spawn<Probe>(10, {.mailbox = 300});
  const dc::Buffer<std::int16_t> ids(1000);
  const dc::Buffer<Note> notes(1000);
  device().for_each(1000, [=](int i) { ids[i] = static_cast<std::int16_t>(i % 10), notes[i] = {1 + (i / 10)}; });
  probes.tell_all(Note{0});
  probes.tell_many(ids, notes);
  probes.tell_all(Note{101});
  system().drain();
  for (const Probe& state : probes.states()) EXPECT_EQ(state.notes - (1000 * state.out_of_order), 102);

  ids.slice(700, 1).fill(-3);
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { probes.tell_many(ids, notes); }),
              HasSubstr("no actor -3"));
  ids.fill(0);
  device().for_each(1, [part = notes.slice(500, 1)](int i) { part[i + 1] = {}; });
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { probes.tell_many(ids, notes); }), HasSubstr("out of range"));
  EXPECT_THAT(counts(probes), ElementsAre(1020, 1020, 0, 0, 0));
}

TEST_P(Mailbox, ABadBatchSendsNothing) {
  const auto probes = spawn<Probe>(2, {.name = "pair"});
  EXPECT_EQ(error_of(dc::ErrorKind::invalid_argument, [&] { probes.tell(2, Note{}); }),
            "there is no actor 2 in 'pair', which has 2");
  EXPECT_THAT(
      error_of(dc::ErrorKind::invalid_argument, [&] { probes.tell_many(std::array{0, -1}, counting_notes(2)); }),
      HasSubstr("no actor -1"));
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { probes.tell_many(std::array{0}, counting_notes(2)); }),
              HasSubstr("1 ids but 2 messages"));
  EXPECT_EQ(probes.stats().sent, 0);
}

TEST_P(Mailbox, HigherPrioritiesComeFirst) {
  const auto probes = spawn<Probe>(2);
  probes.pause();
  using enum dc::Priority;
  int value = 0;
  for (const dc::Priority priority : {low, normal, high, urgent, low, normal, high, urgent})
    probes.tell(0, Note{value++}, priority);
  probes.resume();
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAre(3, 7, 2, 6, 1, 5, 0, 4));
}

TEST_P(Mailbox, NoPriorityIsStarved) {
  const auto probes = spawn<Probe>(2);
  probes.tell(0, Token{-1, 0, dc::Priority::urgent}, dc::Priority::urgent);
  probes.tell(0, Token{-1, 0, dc::Priority::high}, dc::Priority::high);
  probes.tell(0, Token{-1, 0});
  EXPECT_EQ(probes.ask(1, Note{3}, {.priority = dc::Priority::low}).get(), 3);
}

TEST_P(Mailbox, ACallbackRunsOnceAndMayWait) {
  const auto probes = spawn<Probe>(1);
  std::atomic<std::int64_t> seen = 0;
  probes.pause();
  probes.ask(0, Note{2}).then([&, token = std::make_unique<int>(5)](const dc::Future<std::int64_t>& answer) {
    seen += probes.ask(0, Note{static_cast<int>(answer.get()) * *token}).get();
    probes.tell(0, Note{100});
  });
  probes.resume();
  system().drain();
  EXPECT_EQ(seen, 12);
  EXPECT_EQ(probes.state(0).total, 112);

  const dc::Future<std::int64_t> ready = probes.ask(0, Total{});
  ready.wait();
  ready.then([&](const auto& answer) { seen = answer.get(); });
  EXPECT_EQ(seen, 112);
}

TEST_P(Mailbox, ACoroutineAwaitsAnswersAndErrors) {
  std::promise<std::string> outcome;
  std::future<std::string> text = outcome.get_future();
  add_up(spawn<Probe>(1), std::move(outcome));
  EXPECT_THAT(text.get(), AllOf(HasSubstr("5050 "), HasSubstr("boom")));

  std::atomic<std::int64_t> answer = 0;
  [](auto probes, auto& result) -> Task { result = co_await probes.ask(0, Note{3}); }(spawn<Probe>(1), answer);
  system().drain();
  EXPECT_EQ(answer, 3);
}

TEST_P(Mailbox, AnAskTimesOutAndIsStillHandled) {
  const auto probes = spawn<Probe>(1, {.name = "slow", .mailbox = 2});
  probes.pause();
  const auto waited_for = probes.ask(0, Note{1}, {.timeout = 5ms});
  std::promise<std::string> outcome;
  probes.ask(0, Note{2}, {.timeout = 5ms}).then([&](const auto& answer) {
    outcome.set_value(error_of(dc::ErrorKind::timeout, [&] { answer.get(); }));
  });
  EXPECT_EQ(error_of(dc::ErrorKind::timeout, [&] { waited_for.get(); }), "'slow' did not answer an ask within 0.005 s");
  EXPECT_THAT(outcome.get_future().get(), HasSubstr("did not answer"));
  // This one finds no room, and so is never sent.
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { probes.ask(0, Note{4}, {.timeout = 5ms}).get(); }),
              HasSubstr("slow"));
  probes.resume();
  EXPECT_EQ(probes.ask(0, Total{}, {.timeout = 1h}).get(), 3);
}

TEST_P(Mailbox, AnInboxIsAStreamInOrder) {
  const auto probes = spawn<Probe>(1);
  const dc::Inbox<Note> inbox(system());
  EXPECT_FALSE(inbox.try_receive());
  EXPECT_FALSE(inbox.receive(1ms));
  const int count = static_cast<int>(scaled(100'000, 3000));
  probes.tell(0, Emit{inbox.address(), count});
  EXPECT_EQ(inbox.receive().value, 0);
  system().drain();
  EXPECT_EQ(inbox.size(), count - 1);
  int next = 1;
  for (const Note note : inbox.take_all()) ASSERT_EQ(note.value, next++);
  EXPECT_EQ(next, count);
}

TEST_P(Mailbox, MailForAnInboxThatIsGoneIsADeadLetter) {
  const auto probes = spawn<Probe>(1);
  const auto address = system().inbox<Note>().address();
  probes.tell(0, Emit{address, 2});
  system().drain();
  const std::vector<dc::DeadLetter> letters = system().dead_letters();
  ASSERT_THAT(letters, SizeIs(2));
  EXPECT_EQ(letters[1].reason, "the inbox is gone");
  EXPECT_EQ(letters[1].message<Note>().value, 1);
}

TEST_P(Mailbox, TimersFireInOrderAndNotEarly) {
  const auto probes = spawn<Probe>(2);
  const auto start = std::chrono::steady_clock::now();
  probes.tell_after(0.02s, 0, Note{2});
  probes.tell_after(-1s, 0, Note{1});
  probes.tell_after(1h, 0, Note{9}).cancel();
  probes.tell_after(dc::forever, 0, Note{9});
  probes.tell_after(std::chrono::years(300), 0, Note{9});
  probes.tell_after(std::chrono::duration<double>(1e30), 0, Note{9});
  probes.tell_every(std::chrono::seconds::max(), 0, Note{9});
  probes.ask(1, Later{std::chrono::milliseconds::max(), 0, 9}, {.timeout = std::chrono::hours::max()}).get();
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { probes.tell_every(0s, 0, Note{}); }),
              HasSubstr("period"));
  probes.tell(1, Later{30ms, 0, 3});
  ASSERT_TRUE(eventually([&] { return probes.stats().handled == 5; }));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAre(1, 2, 3));
}

TEST_P(Mailbox, APeriodicTimerGoesOnUntilItIsCancelled) {
  const auto probes = spawn<Probe>(1);
  const dc::Timer timer = probes.tell_every(1ms, 0, Note{1});
  ASSERT_TRUE(eventually([&] { return probes.stats().handled >= 5; }));
  timer.cancel();
  const std::uint64_t sent = probes.stats().sent;
  std::this_thread::sleep_for(5ms);
  system().drain();
  EXPECT_EQ(probes.state(0).total, sent);
}

struct Order {
  int size;
};
struct Cancel : Order {};
struct Amend : Order {};
struct Picky {
  using Messages = dc::Messages<Order, Cancel, Amend, int, long>;

  static int on(Order /*m*/, dc::Context<Picky>& /*context*/) { return 1; }
  static int on(const Cancel& /*m*/) noexcept { return 2; }
  static int on(int /*m*/) { return 3; }
  template <std::integral I>
  static int on(I /*m*/, const dc::Context<Picky>& /*context*/) {
    return 4;
  }
};

TEST(Handlers, TheBestFitGetsTheMessageWithAContextOrWithout) {
  dc::ActorSystem system(dc::Device::open("cpu"));
  const auto picky = system.spawn<Picky>(1);
  const auto chosen = [&](auto message) { return picky.ask(0, message).get(); };
  EXPECT_THAT((std::array{chosen(Order{}), chosen(Cancel{}), chosen(Amend{}), chosen(1), chosen(1L)}),
              ElementsAre(1, 2, 1, 3, 4));
}

struct Wide {
  alignas(32) std::array<std::uint8_t, 256> bytes;
};
struct Lookup {
  std::uint16_t index;
};
struct Ledger {
  using Messages = dc::Messages<Wide, Lookup>;
  struct Shared {
    dc::Buffer<double> prices;
    double rate = 0;
  };
  std::array<std::uint8_t, 4096> bytes{};

  Wide on(Wide m) {
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] += m.bytes[i % 256];
    if (m.bytes[0] == 0) dc::fail("after the writes");
    for (std::size_t i = 0; i < 256; ++i) m.bytes[i] = bytes[4095 - i];
    return m;
  }
  static double on(Lookup m, dc::Context<Ledger>& context) {
    return context.shared().prices[m.index] * context.shared().rate;
  }
};

TEST_P(Mailbox, LargeStatesMessagesAndRepliesArriveWhole) {
  const auto ledgers = spawn<Ledger>(3);
  Wide wide{};
  std::iota(wide.bytes.begin(), wide.bytes.end(), std::uint8_t{0});
  ledgers.tell(1, wide);
  std::iota(wide.bytes.begin(), wide.bytes.end(), std::uint8_t{1});
  ledgers.tell(1, wide);
  const Wide reply = ledgers.ask(1, wide).get();
  for (int i = 0; i < 256; ++i) ASSERT_EQ(reply.bytes[i], static_cast<std::uint8_t>(2 * (256 - i)));
  EXPECT_THAT(ledgers.state(2).bytes, Each(0));
  EXPECT_EQ(system().dead_letters().at(0).message<Wide>().bytes[255], 255);
}

TEST_P(Mailbox, AFamilyKeepsItsOwnSharedValue) {
  const dc::Buffer<double> prices({1.5, 2.5, 3.5});
  const auto ledgers = system().spawn<Ledger>(2, in_setup(), {prices.slice(1, 2), 2});
  prices.fill(-1);
  EXPECT_EQ(ledgers.ask(1, Lookup{1}).get(), 7);
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { ledgers.ask(1, Lookup{2}).get(); }), HasSubstr("index 2, extent 2"));
}

}  // namespace
