// A rate limiter with a bucket for each of a million clients. A bucket refills from the time in each request, so an
// idle one costs nothing.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <dotcompute/actor.hpp>
#include <vector>

struct Request {
  std::chrono::milliseconds time;
};

struct Bucket {
  using Messages = dc::Messages<Request>;
  struct Shared {
    std::chrono::milliseconds refill_every;
    int burst;
  };
  /// When the bucket will be full again.
  std::chrono::milliseconds full_at{};

  bool on(Request m, dc::Context<Bucket>& context) {
    const auto [refill_every, burst] = context.shared();
    const std::chrono::milliseconds after_this = std::max(full_at, m.time) + refill_every;
    if (after_this - m.time > burst * refill_every) return false;
    full_at = after_this;
    return true;
  }
};

int main() {
  using namespace std::chrono_literals;
  dc::ActorSystem system(dc::Device::open());
  const auto buckets = system.spawn<Bucket>(1'000'000, {.name = "buckets"}, {.refill_every = 100ms, .burst = 5});

  for (const auto time : {0ms, 250ms, 5000ms}) {
    const std::vector<bool> allowed = buckets.ask_each(std::vector<int>(8, 777), Request{time}).get();
    std::printf("at %d ms, %d of 8 pass\n", static_cast<int>(time.count()),
                static_cast<int>(std::ranges::count(allowed, true)));
  }
}
