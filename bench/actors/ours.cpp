#include "actors/ours.hpp"

#include <dotcompute/actor.hpp>

namespace bench::actors {
namespace {

struct Add {
  std::uint32_t value;
};
struct Token {
  std::uint32_t left;
  std::uint32_t live;
};
struct Hop {
  std::uint32_t left;
  std::uint32_t value;
};
struct Produce {
  std::uint32_t count;
};
struct Ping {
  std::uint32_t from;
  std::uint32_t left;
};
struct Pong {
  std::uint32_t left;
};

struct Node {
  using Messages = dc::Messages<Add, Token, Hop, Produce, Ping, Pong>;
  using Context = dc::Context<Node>;
  std::uint64_t total = 0;

  void on(Add m) { total += mix(m.value); }
  void on(Token m, Context& context) {
    total += m.left;
    if (m.left > 1) context.tell(context.id() + 1 == m.live ? 0 : context.id() + 1, Token{m.left - 1, m.live});
  }
  void on(Hop m, Context& context) {
    total += m.value;
    const std::uint32_t value = mix(m.value + m.left);
    if (m.left > 1) context.tell(pick(value, context.family_size()), Hop{m.left - 1, value});
  }
  static void on(Produce m, Context& context) {
    for (std::uint32_t i = 0; i < m.count; ++i) context.tell(1, Add{i});
  }
  void on(Ping m, Context& context) {
    total += m.left;
    context.tell(m.from, Pong{m.left - 1});
  }
  void on(Pong m, Context& context) {
    ++total;
    const auto self = static_cast<std::uint32_t>(context.id());
    if (m.left != 0) context.tell(pick(mix((self << 20U) + m.left), context.family_size()), Ping{self, m.left});
  }
};

struct Transfer {
  std::uint32_t to;
  std::uint32_t amount;
};
struct Paid {
  std::uint32_t amount;
};
struct Query {
  std::uint32_t value;
};

struct Account {
  using Messages = dc::Messages<Transfer, Add, Paid, Query>;
  std::uint64_t total = 0;

  static void on(Transfer m, dc::Context<Account>& context) { context.ask_and_hold(m.to, Add{m.amount}); }
  Paid on(Add m) { return total += m.value, Paid{m.value}; }
  void on(Paid m) { total -= m.amount; }
  std::uint64_t on(Query m) { return total += m.value; }
};

template <class A>
class OurCast final : public Cast {
 public:
  OurCast(const dc::Device& device, const Load& load)
      : load_(load), system_(device), actors_(system_.spawn<A>(load.actors)) {
    for (std::uint32_t i = 0; load.shape == Shape::batch && i < load.count; ++i)
      ids_.push_back(pick(mix(~i), load.live)), adds_.push_back({i});
    for (std::uint32_t i = 0; load.shape == Shape::scatter && i < load.actors; ++i)
      ids_.push_back(i), hops_.push_back({load.count, i});
  }

  void run() override {
    send(actors_);
    system_.drain();
  }

  std::vector<std::uint64_t> totals() override {
    std::vector<std::uint64_t> all;
    for (const A& state : actors_.states()) all.push_back(state.total);
    return all;
  }

 private:
  void send(const dc::Actors<Node>& nodes) const {
    switch (load_.shape) {
      case Shape::ring: return nodes.tell(0, Token{load_.count, load_.live});
      case Shape::counting: return nodes.tell(0, Produce{load_.count});
      case Shape::big: return nodes.tell_all(Pong{load_.count});
      case Shape::scatter: return nodes.tell_many(ids_, hops_);
      case Shape::batch: return nodes.tell_many(ids_, adds_);
      default:
        for (std::uint32_t i = 0; i < load_.count; ++i) nodes.tell(i % load_.actors, Add{i});
    }
  }

  void send(const dc::Actors<Account>& accounts) {
    if (load_.shape == Shape::ask)
      return time_asks(load_, *this, [&](std::uint32_t i) { return accounts.ask(0, Query{i}).get(); });
    for (std::uint32_t i = 0; i < load_.count; ++i)
      accounts.tell(payer(i, load_.actors), Transfer{payee(i, load_.actors), i});
  }

  Load load_;
  dc::ActorSystem system_;
  dc::Actors<A> actors_;
  std::vector<std::uint32_t> ids_;
  std::vector<Add> adds_;
  std::vector<Hop> hops_;
};

template <int Side>
struct Player {
  struct Ball {
    std::uint32_t left;
    dc::Address<Player<1 - Side>> from;
  };
  using Messages = dc::Messages<Ball>;
  std::uint64_t total = 0;

  void on(Ball m, dc::Context<Player>& context) {
    total += m.left;
    if (m.left > 1) context.tell(m.from, typename Player<1 - Side>::Ball{m.left - 1, context.self()});
  }
};

class RallyCast final : public Cast {
 public:
  RallyCast(const dc::Device& device, const Load& load) : count_(load.count), system_(device) {}

  void run() override {
    first_.tell(0, Player<0>::Ball{count_, second_.address(0)});
    system_.drain();
  }
  std::vector<std::uint64_t> totals() override { return {first_.state(0).total, second_.state(0).total}; }

 private:
  std::uint32_t count_;
  dc::ActorSystem system_;
  dc::Actors<Player<0>> first_ = system_.spawn<Player<0>>(1);
  dc::Actors<Player<1>> second_ = system_.spawn<Player<1>>(1);
};

class LaunchingCast final : public Cast {
 public:
  LaunchingCast(dc::Device device, const Load& load) : device_(std::move(device)), load_(load), totals_(load.actors) {}

  void run() override {
    const auto add = [&](std::uint32_t actor, std::uint64_t value) {
      device_.for_each(1, [totals = totals_, actor, value](int) { totals[actor] += value; });
      if (load_.shape == Shape::ring || load_.shape == Shape::rally || load_.shape == Shape::ask) device_.wait();
    };
    play(load_, add);
    device_.wait();
  }

  std::vector<std::uint64_t> totals() override { return totals_.to_vector(); }

 private:
  dc::Device device_;
  Load load_;
  dc::Buffer<std::uint64_t> totals_;
};

}  // namespace

std::unique_ptr<Cast> our_cast(const dc::Device& device, const Load& load) {
  if (load.shape == Shape::rally) return std::make_unique<RallyCast>(device, load);
  if (load.shape == Shape::banking || load.shape == Shape::ask) return std::make_unique<OurCast<Account>>(device, load);
  return std::make_unique<OurCast<Node>>(device, load);
}

std::unique_ptr<Cast> launching_cast(const dc::Device& device, const Load& load) {
  return std::make_unique<LaunchingCast>(device, load);
}

}  // namespace bench::actors
