#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Supervision);

using dc::Directive;

std::vector<std::int64_t> totals(const dc::Actors<Probe>& probes) {
  std::vector<std::int64_t> all;
  for (const Probe& state : probes.states()) all.push_back(state.total);
  return all;
}

TEST_P(Supervision, ARestartComesBetweenTheFailureAndTheNextMessage) {
  const dc::Supervisor supervisor = system().supervisor();
  const auto probes =
      system().spawn(std::vector<Probe>{{.total = 100}, {.total = 200}}, in_setup({.supervisor = supervisor}));
  probes.pause();
  probes.tell_all(Note{1});
  probes.tell(1, Boom{});
  for (int i = 0; i < 500; ++i) probes.tell(1, Note{i});
  probes.resume();
  system().drain();
  EXPECT_THAT(totals(probes), ElementsAre(101, 200 + (499 * 250)));
  EXPECT_EQ(probes.state(1).out_of_order, 0);
  EXPECT_THAT(counts(probes), ElementsAre(503, 502, 1, 0, 0));
  EXPECT_EQ(supervisor.restarts(), 1);
}

TEST_P(Supervision, ManyRestartAtOnce) {
  const std::size_t count = scaled(3000, 100);
  const auto probes = spawn<Probe>(count, {.supervisor = system().supervisor()});
  probes.tell_all(Note{5});
  probes.tell_all(Boom{});
  probes.tell_all(Note{2});
  system().drain();
  EXPECT_THAT(totals(probes), Each(2));
}

TEST_P(Supervision, DecideChoosesByTheLetter) {
  const auto decide = [](const dc::DeadLetter& letter) { return static_cast<Directive>(letter.actor); };
  const auto probes = spawn<Probe>(4, {.supervisor = system().supervisor({.decide = decide})});
  probes.tell_all(Note{10});
  probes.tell_all(Boom{});
  probes.tell_all(Note{1});
  system().drain();
  // Resumed, restarted, stopped, and escalated with nobody above.
  EXPECT_THAT(totals(probes), ElementsAre(11, 1, 10, 10));
  EXPECT_THAT(counts(probes), ElementsAre(12, 6, 4, 2, 0));
}

TEST_P(Supervision, DecideCannotWaitForItsSystem) {
  std::string error;
  const auto decide = [&](const dc::DeadLetter& /*letter*/) {
    error = error_of(dc::ErrorKind::invalid_argument, [&] { system().drain(); });
    return Directive::resume;
  };
  spawn<Probe>(1, {.supervisor = system().supervisor({.decide = decide})}).tell(0, Boom{});
  system().drain();
  EXPECT_THAT(error, HasSubstr("cannot wait"));
}

TEST_P(Supervision, AllForOneRestartsAllBelowAndNothingElse) {
  const dc::Supervisor top = system().supervisor({.strategy = dc::Strategy::all_for_one});
  const auto first = spawn<Probe>(3, {.supervisor = top});
  const auto below = spawn<Probe>(1, {.supervisor = system().supervisor({.parent = top})});
  const auto apart = spawn<Probe>(1);
  for (const auto& family : {first, below, apart}) family.tell_all(Note{5});
  system().drain();
  first.tell(2, Quit{});
  system().drain();
  first.tell(0, Boom{});
  system().drain();
  EXPECT_THAT(totals(first), ElementsAre(0, 0, 5));  // One that has stopped stays as it was.
  EXPECT_THAT(totals(below), ElementsAre(0));
  EXPECT_THAT(totals(apart), ElementsAre(5));
}

TEST_P(Supervision, TooManyRestartsEscalateUpTheTree) {
  const dc::Supervisor top = system().supervisor({.max_restarts = 1});
  const dc::Supervisor middle = system().supervisor({.parent = top, .max_restarts = 2});
  const auto workers = spawn<Probe>(2, {.name = "workers", .supervisor = middle});
  const auto uncle = spawn<Probe>(1, {.supervisor = top});
  workers.tell(1, Note{5});
  uncle.tell(0, Note{6});
  const auto fail = [&] { return workers.tell(0, Boom{}), system().drain(), totals(workers)[1]; };
  EXPECT_EQ(fail(), 5);
  EXPECT_EQ(fail(), 5);
  EXPECT_EQ(fail(), 0);  // The top restarts all below the middle,
  fail();                // and then stops it.
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { workers.tell(1, Note{}); }), HasSubstr("stopped by a supervisor"));
  EXPECT_EQ(uncle.ask(0, Total{}).get(), 6);
  EXPECT_TRUE(middle.restarts() == 2 && top.restarts() == 1);
}

TEST_P(Supervision, RestartsOutsideTheWindowAreForgotten) {
  const dc::Supervisor supervisor = system().supervisor({.max_restarts = 1, .window = 1ms});
  const auto probes = spawn<Probe>(1, {.supervisor = supervisor});
  for (int i = 0; i < 4; ++i, std::this_thread::sleep_for(2ms)) probes.tell(0, Boom{}), system().drain();
  EXPECT_EQ(supervisor.restarts(), 4);
}

TEST_P(Supervision, RetriesBackOffAndHoldOnlyThatActor) {
  const auto probes = spawn<Probe>(
      2, {.supervisor =
              system().supervisor({.directive = Directive::resume, .retries = 4, .backoff = 2ms, .max_backoff = 8ms})});
  const auto start = std::chrono::steady_clock::now();
  const auto failing = probes.ask(0, Boom{});
  const auto behind = probes.ask(0, Note{1});
  EXPECT_EQ(behind.get(), 1);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 2ms + 4ms + 8ms + 8ms);
  EXPECT_TRUE(failing.ready());
  EXPECT_THAT(counts(probes), ElementsAre(2, 1, 1, 0, 0));
  EXPECT_EQ(system().dead_letter_count(), 1);

  const auto patient =
      spawn<Probe>(2, {.supervisor = system().supervisor({.retries = 1, .backoff = 1h, .max_backoff = 1h})});
  patient.tell(0, Boom{});
  EXPECT_EQ(patient.ask(1, Note{3}).get(), 3);
  EXPECT_FALSE(system().drain(5ms));
  EXPECT_EQ(patient.stop().unhandled, 1);
  system().drain();
}

}  // namespace
