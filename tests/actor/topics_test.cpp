#include <random>

#include "probe.hpp"

using namespace std::string_literals;

namespace {

RUN_IN_SETUPS(Topics);

struct Report {
  int value;
  bool fails = false;
};
struct Follow {
  dc::Topic pattern;
  bool stops = false;
};
struct Shout {
  dc::Topic topic;
};
struct Echo {};

struct Sensor {
  using Messages = dc::Messages<Report, Follow, Shout, Note, Echo>;
  int heard = 0;

  static void on(Report m, dc::Context<Sensor>& context) {
    context.publish(dc::Topic("sensors") / context.id() / "heat" / m.value, Note{m.value});
    if (m.fails) dc::fail("after publishing");
  }
  static void on(const Follow& m, dc::Context<Sensor>& context) {
    m.stops ? context.unsubscribe<Note>(m.pattern) : context.subscribe<Note>(m.pattern);
  }
  static void on(const Shout& m, dc::Context<Sensor>& context) { context.publish(m.topic / 1, Note{}); }
  void on(Note m) { heard += m.value; }
  static void on(Echo m, dc::Context<Sensor>& context) { context.publish("echo", m); }
};

TEST_P(Topics, HandlersPublishToActorsAndInboxes) {
  const auto sensors = spawn<Sensor>(120);
  const auto probes = spawn<Probe>(3);
  const dc::Inbox<Note> inbox(system());
  probes.subscribe<Note>(0, "sensors.*.heat.#");
  probes.subscribe<Note>(0, "#");
  probes.subscribe<Note>(1, "sensors.107.*.-25");
  probes.subscribe<Total>(2, "#");
  inbox.subscribe("*.0.#");
  sensors.tell(107, Report{-25});
  sensors.tell(0, Report{4});
  sensors.tell(0, Report{1000, true});
  system().drain();
  EXPECT_THAT(probes.ask_all(Total{}).get(), ElementsAre(-21, -25, 0));
  EXPECT_THAT(counts(probes), ElementsAre(6, 6, 0, 0, 0));
  EXPECT_EQ(inbox.receive().value, 4);
  EXPECT_EQ(inbox.size(), 0);
}

TEST_P(Topics, HandlersSubscribeAndUnsubscribe) {
  const auto sensors = spawn<Sensor>(2);
  sensors.ask_all(Follow{"news.*"}).get();
  EXPECT_EQ(system().publish("news.today", Note{1}), 2);
  sensors.ask(0, Follow{dc::Topic::parse("news.*"), true}).get();
  EXPECT_EQ(system().publish("news.today", Note{10}), 1);
  system().drain();
  EXPECT_TRUE(sensors.state(0).heard == 1 && sensors.state(1).heard == 11);
  sensors.stop();
  EXPECT_EQ(system().publish("news.today", Note{}), 0);
}

TEST_P(Topics, AFullMailboxKeepsNoOtherFromItsCopy) {
  const std::array families{spawn<Probe>(1), spawn<Probe>(1, {.mailbox = 1, .send_timeout = 1ms}), spawn<Probe>(1)};
  for (const auto& family : families) family.subscribe<Note>(0, "news");
  families[1].pause();
  system().publish("news", Note{1});
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { system().publish("news", Note{1}); }),
              HasSubstr("reached the 2 subscribers that had room, of 3"));
  EXPECT_EQ(families[0].stats().sent + families[2].stats().sent, 4);
}

struct Namesake {
  int count;
};

TEST(Namesakes, InTwoFilesAreTwoTypes) {
  dc::ActorSystem system(dc::Device::open("cpu"));
  const dc::Inbox<Namesake> inbox(system);
  inbox.subscribe("#");
  EXPECT_EQ(publish_a_namesake(system), 0);
  EXPECT_EQ(system.publish("a", Namesake{}), 1);
}

TEST_P(Topics, ABadTopicIsRefused) {
  const auto sensors = spawn<Sensor>(1);
  const auto reason = [&](const dc::Topic& topic) {
    return error_of(dc::ErrorKind::fault, [&] { sensors.ask(0, Shout{topic}).get(); });
  };
  EXPECT_THAT(reason("a.*"), HasSubstr("cannot publish"));
  EXPECT_THAT(reason(dc::Topic::parse(std::string(125, 'x'))), HasSubstr("longer than 126 bytes"));
  EXPECT_EQ(reason(dc::Topic::parse(std::string(124, 'x'))), "no error");
  for (const std::string& text : {""s, "a..b"s, ".a"s, "a."s, "a*.b"s, "a.##"s, std::string(127, 'x')}) {
    EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { sensors.subscribe<Note>(0, text); }),
                HasSubstr("is not a topic"));
  }
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { system().publish("a.#", Note{}); }),
              HasSubstr("only a subscription"));
}

TEST_P(Topics, AStormOfPublishingEndsAtTheMemoryCap) {
  restart({.memory_cap_bytes = 400'000});
  const auto sensors = spawn<Sensor>(3);
  for (std::size_t id = 0; id < 3; ++id) sensors.subscribe<Echo>(id, "echo");
  system().publish("echo", Echo{});
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }), HasSubstr("memory cap"));
  system().drain();
  EXPECT_EQ(sensors.stats().dropped + sensors.stats().failed, system().dead_letter_count());
}

/// Each character is a word.
bool matches(std::string_view pattern, std::string_view topic) {
  if (pattern.empty()) return topic.empty();
  if (pattern[0] == '#')
    return matches(pattern.substr(1), topic) || (!topic.empty() && matches(pattern, topic.substr(1)));
  return !topic.empty() && (pattern[0] == '*' || pattern[0] == topic[0]) && matches(pattern.substr(1), topic.substr(1));
}

std::string dotted(std::string_view words) {
  std::string text;
  for (const char word : words) text += text.empty() ? std::string{word} : std::string{'.', word};
  return text;
}

TEST(Patterns, MatchAsTheirDefinitionSays) {
  dc::ActorSystem system(dc::Device::open("cpu"));
  std::mt19937 random(11);
  const auto draw = [&](std::string_view letters) {
    std::string words(1 + (random() % 5), ' ');
    for (char& word : words) word = letters[random() % letters.size()];
    return words;
  };
  std::vector<std::pair<std::string, dc::Inbox<int>>> inboxes;
  for (int i = 0; i < 200; ++i) {
    const auto& [pattern, inbox] = inboxes.emplace_back(draw("ab*#"), system.inbox<int>());
    inbox.subscribe(dotted(pattern));
  }
  for (int i = 0; i < 200; ++i) {
    const std::string topic = draw("abc");
    system.publish(dotted(topic), i);
    for (const auto& [pattern, inbox] : inboxes)
      ASSERT_EQ(inbox.take_all().size(), matches(pattern, topic) ? 1 : 0) << pattern << " on " << topic;
  }
  inboxes.clear();

  // Backtracking would never finish this.
  const dc::Inbox<int> inbox(system);
  inbox.subscribe(dotted(std::string(60, '#') + "b"));
  EXPECT_EQ(system.publish(dotted(std::string(60, 'a')), 0), 0);
}

}  // namespace
