// An order is placed, then paid or left to expire, then shipped. A step out of turn fails and changes nothing.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <dotcompute/actor.hpp>

struct Place {
  std::chrono::milliseconds to_pay;
};
struct Pay {};
struct Ship {};
struct Expire {};

struct Closed {
  std::size_t order;
  bool was_shipped;
};

struct Order {
  using Messages = dc::Messages<Place, Pay, Ship, Expire>;
  using Shared = dc::Address<dc::Inbox<Closed>>;
  enum class State : std::uint8_t { empty, placed, paid, closed };
  State state = State::empty;

  void step(State from, State to) {
    if (state != from) dc::fail("the order is not ready for that");
    state = to;
  }

  void on(Place m, dc::Context<Order>& context) {
    step(State::empty, State::placed);
    context.tell_after(m.to_pay, context.self(), Expire{});
  }
  void on(Pay /*m*/) { step(State::placed, State::paid); }
  void on(Ship /*m*/, dc::Context<Order>& context) {
    step(State::paid, State::closed);
    context.tell(context.shared(), Closed{context.id(), true});
  }
  void on(Expire /*m*/, dc::Context<Order>& context) {
    if (state != State::placed) return;
    state = State::closed;
    context.tell(context.shared(), Closed{context.id(), false});
  }
};

int main() {
  using namespace std::chrono_literals;
  dc::ActorSystem system(dc::Device::open());
  const dc::Inbox<Closed> closed(system);
  const auto orders = system.spawn<Order>(2, {.name = "orders"}, closed.address());
  const auto print_next = [&] {
    const Closed next = closed.receive();
    std::printf("order %zu %s\n", next.order, next.was_shipped ? "was shipped" : "expired");
  };

  orders.tell(0, Place{1h});
  orders.tell(0, Ship{});
  orders.tell(0, Pay{});
  orders.tell(0, Ship{});
  print_next();
  orders.tell(1, Place{5ms});
  print_next();

  for (const dc::DeadLetter& letter : system.dead_letters()) {
    if (letter.holds<Ship>()) std::printf("could not ship order %zu: %s\n", letter.actor, letter.reason.c_str());
  }
}
