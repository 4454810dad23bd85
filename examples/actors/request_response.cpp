// A key-value store with an actor for each key. The host asks, and gets a future, a callback or an error.
#include <cstdio>
#include <dotcompute/actor.hpp>

struct Put {
  int value;
};
struct Get {};

struct Entry {
  using Messages = dc::Messages<Put, Get>;
  int value = 0;
  bool is_set = false;

  void on(Put m) { value = m.value, is_set = true; }
  [[nodiscard]] int on(Get /*m*/) const {
    if (!is_set) dc::fail("no such key");
    return value;
  }
};

int main() {
  dc::ActorSystem system(dc::Device::open());
  const dc::Actors<Entry> store = system.spawn<Entry>(1'000'000, {.name = "store"});

  store.tell(7, Put{42});
  std::printf("key 7 holds %d\n", store.ask(7, Get{}).get());

  store.ask(7, Get{}).then([](const dc::Future<int>& answer) { std::printf("the callback got %d\n", answer.get()); });
  system.drain();

  try {
    store.ask(8, Get{}, {.timeout = std::chrono::minutes(1)}).get();
  } catch (const dc::Error&) {
    std::printf("key 8: %s\n", system.dead_letters().back().reason.c_str());
  }
}
