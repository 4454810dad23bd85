#include <sys/resource.h>

#include <future>

#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Lifecycle);

TEST_P(Lifecycle, APausedFamilyKeepsItsMailWhileOthersRun) {
  const auto running = spawn<Probe>(1);
  const auto paused = spawn<Probe>(1, {.name = "paused"});
  paused.pause();
  running.ask(0, Burst{paused.address(0), 5}).get();
  EXPECT_EQ(error_of(dc::ErrorKind::conflict, [&] { system().drain(); }),
            "cannot drain: 'paused' is paused with 5 messages queued; resume it first");
  EXPECT_THAT(counts(paused), ElementsAre(5, 0, 0, 0, 5));
  system().pause();
  system().resume();
  EXPECT_EQ(paused.state(0).notes, 0);
  paused.resume();
  system().drain();
  EXPECT_THAT(paused.state(0).logged(), ElementsAreArray(counting(5)));
}

TEST_P(Lifecycle, APausedSystemStandsStill) {
  const auto probes = spawn<Probe>(1);
  probes.tell(0, Token{-1});
  EXPECT_FALSE(system().drain(2ms));
  system().pause();
  const std::uint64_t handled = probes.stats().handled;
  std::this_thread::sleep_for(5ms);
  EXPECT_EQ(probes.state(0).total, handled);
  system().resume();
  EXPECT_TRUE(eventually([&] { return probes.stats().handled > handled; }));
}

TEST_P(Lifecycle, AStoppedFamilyRefusesMail) {
  const auto sender = spawn<Probe>(1);
  const auto probes = spawn<Probe>(2, {.name = "done"});
  probes.ask(0, Note{7}).get();
  probes.pause();
  probes.tell(1, Note{8});
  const auto pending = probes.ask(0, Total{});
  const dc::StopReport report = probes.stop();
  EXPECT_TRUE(report.family == "done" && report.unhandled == 2 && report.unreturned.empty());
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { pending.get(); }), HasSubstr("the family has stopped"));
  EXPECT_EQ(error_of(dc::ErrorKind::stopped, [&] { probes.tell(0, Note{}); }),
            "the family 'done' has been stopped, and takes no more mail");
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { probes.tell_after(1s, 0, Note{}); }), HasSubstr("stopped"));

  sender.tell(0, Burst{probes.address(0), 3});
  system().drain();
  EXPECT_THAT(counts(probes), ElementsAre(6, 1, 0, 5, 0));
  EXPECT_EQ(system().dead_letters().at(0).message<Note>().value, 8);
  EXPECT_EQ(system().dead_letter_count(), 5);
  EXPECT_EQ(probes.state(0).total, 7);
  EXPECT_EQ(spawn<Probe>(1, {.name = "done"}).name(), "done");
}

TEST_P(Lifecycle, AnActorCanStopItself) {
  const auto probes = spawn<Probe>(2);
  probes.tell(0, Note{1});
  probes.tell(0, Quit{});
  probes.tell_all(Note{2});
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { probes.ask(0, Total{}).get(); }),
              HasSubstr("the actor has stopped"));
  system().drain();
  EXPECT_TRUE(probes.state(0).total == 1 && probes.state(1).total == 2);
  EXPECT_THAT(counts(probes), ElementsAre(5, 3, 0, 2, 0));
}

TEST_P(Lifecycle, StoppingTheSystemReleasesEveryWaiter) {
  const auto probes = spawn<Probe>(1, {.mailbox = 1});
  const dc::Inbox<Note> inbox(system());
  probes.tell(0, Token{-1});
  const auto in_thread = [](auto wait) {
    return std::async(std::launch::async, [=] { return error_of(dc::ErrorKind::stopped, wait); });
  };
  auto sender = in_thread([&] { probes.tell(0, Note{}); });
  auto receiver = in_thread([&] { (void)inbox.receive(); });
  auto drainer = in_thread([&] { system().drain(); });
  std::this_thread::sleep_for(5ms);
  EXPECT_EQ(system().stop().at(0).unhandled, 1);
  EXPECT_THAT(sender.get(), HasSubstr("stopped"));
  EXPECT_THAT(receiver.get(), HasSubstr("stopped"));
  EXPECT_EQ(drainer.get(), "no error");
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { spawn<Probe>(1); }), HasSubstr("stopped"));
}

TEST_P(Lifecycle, ACallbackMayDestroyItsSystem) {
  const auto probes = spawn<Probe>(1);
  std::promise<void> destroyed;
  std::future<void> done = destroyed.get_future();
  std::promise<void> go;
  probes.pause();
  probes.ask(0, Total{}).then([&, destroyed = std::move(destroyed), start = go.get_future()](const auto&) mutable {
    start.wait();
    destroy();
    destroyed.set_value();
  });
  probes.resume();
  go.set_value();
  done.get();
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { probes.tell(0, Note{}); }), HasSubstr("destroyed"));
}

TEST_P(Lifecycle, AnIdleSystemSleeps) {
  const auto probes = spawn<Probe>(100);
  probes.tell_all(Token{10});
  probes.tell_after(1h, 0, Note{});
  system().drain();
  // A thread that spun or polled would use time, or wake up, in every stretch.
  const auto is_still = [] {
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_SELF, &before);
    std::this_thread::sleep_for(50ms);
    getrusage(RUSAGE_SELF, &after);
    const auto microseconds = [](const rusage& used) {
      return ((used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1'000'000) + used.ru_utime.tv_usec +
             used.ru_stime.tv_usec;
    };
    return after.ru_nvcsw - before.ru_nvcsw <= 3 && microseconds(after) - microseconds(before) < 1000;
  };
  EXPECT_TRUE(eventually(is_still));
  EXPECT_EQ(probes.ask(0, Total{}).get(), 11);
}

TEST_P(Lifecycle, OtherWorkGoesOnBesideBusyActors) {
  const auto probes = spawn<Probe>(1);
  probes.tell(0, Token{-1});
  for (int round = 1; round <= 3; ++round) {
    const dc::Buffer<int> values(1000 * round);
    device().for_each(values.size(), [=](int i) { values[i] = i; });
    device().wait();
    EXPECT_EQ(values.to_vector(), counting(values.size()));
    device().trim_pool();
    EXPECT_EQ(spawn<Probe>(1).ask(0, Note{round}).get(), round);
  }
}

}  // namespace
