#include <atomic>
#include <future>

#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Flow);

TEST_P(Flow, AFullMailboxMakesTheSenderWait) {
  const auto probes = spawn<Probe>(1, {.mailbox = 4});
  probes.pause();
  auto sender = std::async(std::launch::async, [&] {
    for (int i = 0; i < 10; ++i) probes.tell(0, Note{i});
  });
  ASSERT_TRUE(eventually([&] { return probes.stats().sent == 4; }));
  EXPECT_FALSE(probes.try_tell(0, Note{-1}));
  EXPECT_EQ(sender.wait_for(5ms), std::future_status::timeout);
  probes.resume();
  sender.get();
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAreArray(counting(10)));
}

TEST_P(Flow, AWaitForRoomTimesOutAndSaysWhatWasSent) {
  const auto probes = spawn<Probe>(5, {.name = "full", .mailbox = 3, .send_timeout = 2ms});
  probes.pause();
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { probes.tell_all(Note{1}); }),
              AllOf(HasSubstr("'full'"), HasSubstr("2 of 5 messages were not sent")));
  EXPECT_THAT(counts(probes), ElementsAre(3, 0, 0, 0, 3));
}

TEST_P(Flow, DropNewestKeepsTheFirst) {
  const auto probes = spawn<Probe>(1, {.mailbox = 3, .overflow = dc::Overflow::drop_newest});
  probes.pause();
  for (int i = 0; i < 10; ++i) probes.tell(0, Note{i});
  EXPECT_THAT(error_of(dc::ErrorKind::dropped, [&] { probes.ask(0, Total{}).get(); }), HasSubstr("was full"));
  probes.resume();
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAre(0, 1, 2));
  EXPECT_THAT(counts(probes), ElementsAre(11, 3, 0, 8, 0));
}

TEST_P(Flow, DropOldestKeepsTheLastAndTheUrgent) {
  const auto probes = spawn<Probe>(1, {.mailbox = 3, .overflow = dc::Overflow::drop_oldest});
  probes.pause();
  probes.tell(0, Note{-1}, dc::Priority::urgent);
  const auto first = probes.ask(0, Total{});
  for (int i = 0; i < 100'000; ++i) probes.tell(0, Note{i});
  EXPECT_FALSE(probes.try_tell(0, Note{-2}));
  probes.resume();
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAre(-1, 99'998, 99'999));
  EXPECT_THAT(error_of(dc::ErrorKind::dropped, [&] { first.get(); }), HasSubstr("newer mail"));
  EXPECT_THAT(counts(probes), ElementsAre(100'002, 3, 0, 99'999, 0));
}

TEST_P(Flow, ExpandDoublesUpToItsCap) {
  const auto probes =
      spawn<Probe>(1, {.mailbox = 4, .overflow = dc::Overflow::expand, .max_mailbox = 11, .send_timeout = 1ms});
  probes.pause();
  for (int i = 0; i < 5; ++i) probes.tell(0, Note{i});
  EXPECT_EQ(probes.stats().mailbox, 8);
  for (int i = 5; i < 11; ++i) probes.tell(0, Note{i});
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { probes.tell(0, Note{}); }), HasSubstr("holds 11 messages"));
  probes.resume();
  system().drain();
  EXPECT_THAT(probes.state(0).logged(), ElementsAreArray(counting(11)));
}

TEST_P(Flow, AHandlerSendsPastTheMailbox) {
  const auto probes = spawn<Probe>(2, {.mailbox = 2, .overflow = dc::Overflow::drop_newest});
  probes.tell(0, Burst{probes.address(0), 5000});
  system().drain();
  EXPECT_EQ(probes.state(0).out_of_order, 0);
  EXPECT_THAT(counts(probes), ElementsAre(5001, 5001, 0, 0, 0));
}

TEST_P(Flow, AHandlerThatSendsPastTheMemoryCapFailsAlone) {
  restart({.memory_cap_bytes = 200'000});
  const auto probes = spawn<Probe>(3);
  const dc::Inbox<Note> inbox(system());
  probes.pause();
  probes.tell(0, Burst{probes.address(1), -1});
  probes.tell(0, Emit{inbox.address(), -1});
  probes.tell(2, Burst{probes.address(2), 100});
  probes.resume();
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }),
              HasSubstr("memory cap of 200000 bytes"));
  ASSERT_TRUE(eventually([&] { return probes.stats().queued == 0; }));
  EXPECT_THAT(counts(probes), ElementsAre(103, 101, 2, 0, 0));
  EXPECT_THAT(system().dead_letters().at(0).reason, HasSubstr("memory cap"));
  EXPECT_EQ(inbox.size(), 0);
}

TEST_P(Flow, AnInboxThatNobodyReadsHoldsBackTheHostAndThenOverflows) {
  restart({.memory_cap_bytes = 100'000});
  const auto probes = spawn<Probe>(1, {.send_timeout = 1ms});
  const dc::Inbox<Note> inbox(system());
  probes.pause();
  for (int i = 0; i < 100; ++i) probes.tell(0, Emit{inbox.address(), 300});
  probes.resume();
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }), HasSubstr("memory cap"));
  ASSERT_TRUE(eventually([&] { return inbox.size() + system().dead_letter_count() == 30'000; }));
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { probes.tell(0, Note{}); }), HasSubstr("read its inboxes"));
  EXPECT_LE(inbox.take_all().size(), 25'000);
  EXPECT_TRUE(eventually([&] { return probes.try_tell(0, Note{}); }));
}

TEST_P(Flow, ADrainEndsUnderAFloodFromAnotherThread) {
  const auto probes = spawn<Probe>(4, {.mailbox = 500});
  std::atomic<bool> done = false;
  const std::jthread flood([&] {
    while (!done) probes.tell(1, Token{10, 0});
  });
  for (int i = 1; i <= 5; ++i) {
    probes.tell(0, Token{99, 0});
    system().drain();
    EXPECT_EQ(probes.state(0).total, 100 * i);
  }
  done = true;
}

}  // namespace
