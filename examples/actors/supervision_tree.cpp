// Parsers restart one by one. When one keeps failing, the root restarts them all, and the cache that they feed.
#include <cstdio>
#include <dotcompute/actor.hpp>

struct Record {
  int length;
};

struct Cache {
  using Messages = dc::Messages<Record>;
  int records = 0;

  void on(Record /*m*/) { ++records; }
};

struct Parser {
  using Messages = dc::Messages<Record>;
  using Shared = dc::Address<Cache>;
  int parsed = 0;

  void on(Record m, dc::Context<Parser>& context) {
    if (m.length < 0) dc::fail("a record has a negative length");
    ++parsed;
    context.tell(context.shared(), m);
  }
};

int main() {
  dc::ActorSystem system(dc::Device::open());
  const dc::Supervisor root = system.supervisor({.strategy = dc::Strategy::all_for_one});
  const dc::Supervisor parsing = system.supervisor({.parent = root, .max_restarts = 2});
  const auto cache = system.spawn<Cache>(1, {.name = "cache", .supervisor = root});
  const auto parsers = system.spawn<Parser>(2, {.name = "parsers", .supervisor = parsing}, cache.address(0));

  for (int round = 1; round <= 3; ++round) {
    parsers.tell_all(Record{10});
    system.drain();
    parsers.tell(0, Record{-1});
    system.drain();
    std::printf("failure %d: parsed %d and %d, cached %d\n", round, parsers.state(0).parsed, parsers.state(1).parsed,
                cache.state(0).records);
  }
}
