// The actor shapes on the C++ Actor Framework, as event-based actors.
#include <atomic>
#include <caf/all.hpp>
#include <future>

#include "actors/shapes.hpp"

namespace bench::actors {
namespace {

using std::uint32_t;
using Add = caf::atom_constant<caf::atom("add")>;
using Token = caf::atom_constant<caf::atom("token")>;
using Hop = caf::atom_constant<caf::atom("hop")>;
using Produce = caf::atom_constant<caf::atom("produce")>;
using Ping = caf::atom_constant<caf::atom("ping")>;
using Pong = caf::atom_constant<caf::atom("pong")>;
using Transfer = caf::atom_constant<caf::atom("transfer")>;
using Query = caf::atom_constant<caf::atom("query")>;
using Flush = caf::atom_constant<caf::atom("flush")>;

caf::actor_system_config& configure(caf::actor_system_config& config, std::size_t threads, Scheduler scheduler) {
  config.set("scheduler.policy", scheduler == Scheduler::stealing ? caf::atom("stealing") : caf::atom("sharing"));
  return config.set("scheduler.max-threads", threads);
}

class CafCast final : public Cast {
 public:
  CafCast(const Load& load, std::size_t threads, Scheduler scheduler)
      : load_(load), system_(configure(config_, threads, scheduler)), host_(system_), totals_(load.actors) {
    actors_.reserve(load.actors);
    for (uint32_t id = 0; id < load.actors; ++id)
      actors_.push_back(system_.spawn([this, id](caf::event_based_actor* self) { return behave(self, id); }));
    flush();
  }
  CafCast(const CafCast&) = delete;
  CafCast& operator=(const CafCast&) = delete;
  ~CafCast() override {
    for (const caf::actor& actor : actors_) caf::anon_send_exit(actor, caf::exit_reason::user_shutdown);
  }

  void run() override {
    const uint32_t count = load_.count;
    switch (load_.shape) {
      case Shape::rally:
      case Shape::ring: return until(1, [&] { caf::anon_send(actors_[0], Token::value, count); });
      case Shape::counting: return until(1, [&] { caf::anon_send(actors_[0], Produce::value, count); });
      case Shape::big:
        return for_each(load_.actors, [&](uint32_t i) { caf::anon_send(actors_[i], Pong::value, count); });
      case Shape::scatter:
        return for_each(load_.actors, [&](uint32_t i) { caf::anon_send(actors_[i], Hop::value, count, i); });
      case Shape::banking:
        return for_each(count, [&](uint32_t i) {
          caf::anon_send(actors_[payer(i, load_.actors)], Transfer::value, payee(i, load_.actors), i);
        });
      case Shape::fork_join:
        for (uint32_t i = 0; i < count; ++i) caf::anon_send(actors_[i % load_.actors], Add::value, i);
        return flush();
      case Shape::batch:
        for (uint32_t i = 0; i < count; ++i) caf::anon_send(actors_[pick(mix(~i), load_.live)], Add::value, i);
        return flush(load_.live);
      case Shape::ask:
        return time_asks(load_, *this, [&](uint32_t i) {
          std::uint64_t answer = 0;
          host_->request(actors_[0], caf::infinite, Query::value, i)
              .receive([&](std::uint64_t total) { answer = total; }, [](const caf::error&) {});
          return answer;
        });
    }
  }

  std::vector<std::uint64_t> totals() override {
    std::vector<std::uint64_t> all;
    for (const Total& total : totals_) all.push_back(total.value);
    return all;
  }

 private:
  struct alignas(64) Total {
    std::uint64_t value = 0;
  };

  /// Each actor has only the handlers of its shape, since CAF tries them in turn.
  caf::behavior behave(caf::event_based_actor* self, uint32_t id) {
    std::uint64_t& total = totals_[id].value;
    const auto flush = [this](Flush) { finish(); };
    switch (load_.shape) {
      case Shape::rally:
      case Shape::ring:
        return {[=, &total](Token, uint32_t left) {
                  total += left;
                  left > 1 ? self->send(actors_[id + 1 == load_.live ? 0 : id + 1], Token::value, left - 1) : finish();
                },
                flush};
      case Shape::scatter:
        return {[=, &total](Hop, uint32_t left, uint32_t value) {
                  total += value;
                  value = mix(value + left);
                  left > 1 ? self->send(actors_[pick(value, load_.actors)], Hop::value, left - 1, value) : finish();
                },
                flush};
      case Shape::big:
        return {[=, &total](Ping, uint32_t from, uint32_t left) {
                  total += left, self->send(actors_[from], Pong::value, left - 1);
                },
                [=, &total](Pong, uint32_t left) {
                  ++total;
                  left != 0 ? self->send(actors_[pick(mix((id << 20U) + left), load_.actors)], Ping::value, id, left)
                            : finish();
                },
                flush};
      case Shape::banking:
      case Shape::ask:
        return {[&total](Query, uint32_t value) { return total += value; },
                [=, &total](Transfer, uint32_t to, uint32_t amount) {
                  self->request(actors_[to], caf::infinite, Query::value, amount).await([=, &total](std::uint64_t) {
                    total -= amount;
                    finish();
                  });
                },
                flush};
      default:
        return {[&total](Add, uint32_t value) { total += mix(value); },
                [=](Produce, uint32_t count) {
                  for (uint32_t i = 0; i < count; ++i) self->send(actors_[1], Add::value, i);
                  self->send(actors_[1], Flush::value);
                },
                flush};
    }
  }

  void finish() {
    if (unfinished_.fetch_sub(1) == 1) done_.set_value();
  }

  /// Waits for `finish` to be called `count` times.
  void until(std::size_t count, const std::function<void()>& start) {
    std::future<void> done = (done_ = {}).get_future();
    unfinished_ = count;
    start();
    done.wait();
  }
  void for_each(uint32_t count, const std::function<void(uint32_t)>& start) {
    until(count, [&] {
      for (uint32_t i = 0; i < count; ++i) start(i);
    });
  }
  void flush() { flush(load_.actors); }
  void flush(uint32_t count) {
    for_each(count, [&](uint32_t i) { caf::anon_send(actors_[i], Flush::value); });
  }

  Load load_;
  caf::actor_system_config config_;
  caf::actor_system system_;
  caf::scoped_actor host_;
  std::vector<Total> totals_;
  std::vector<caf::actor> actors_;
  std::atomic<std::size_t> unfinished_{0};
  std::promise<void> done_;
};

}  // namespace

std::unique_ptr<Cast> caf_cast(const Load& load, std::size_t threads, Scheduler scheduler) {
  return std::make_unique<CafCast>(load, threads, scheduler);
}

}  // namespace bench::actors
