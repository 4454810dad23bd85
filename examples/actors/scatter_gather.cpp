// Each shop quotes from one shared price list. The host gathers the quotes, and so does a buyer on the device.
#include <algorithm>
#include <cstdio>
#include <dotcompute/actor.hpp>
#include <vector>

struct Request {
  int item;
};
struct Quote {
  int cents;
  std::size_t shop;
};

struct Shop {
  using Messages = dc::Messages<Request>;
  using Shared = dc::Buffer<int>;

  static Quote on(Request m, dc::Context<Shop>& context) {
    const int markup = static_cast<int>((context.id() + 400) * 37 % 1000);
    return {context.shared()[m.item] + markup, context.id()};
  }
};

struct Compare {
  int item;
  dc::Address<dc::Inbox<Quote>> result;
};

struct Buyer {
  using Messages = dc::Messages<Compare, Quote>;
  using Shared = dc::Buffer<dc::Address<Shop>>;
  dc::Address<dc::Inbox<Quote>> result;
  std::size_t missing = 0;
  Quote best{};

  void on(Compare m, dc::Context<Buyer>& context) {
    *this = {m.result, context.shared().size(), {.cents = INT32_MAX, .shop = 0}};
    for (const dc::Address<Shop> shop : context.shared()) context.ask(shop, Request{m.item});
  }
  void on(Quote m, dc::Context<Buyer>& context) {
    if (m.cents < best.cents) best = m;
    if (--missing == 0) context.tell(result, best);
  }
};

int main() {
  dc::ActorSystem system(dc::Device::open());
  const auto shops = system.spawn<Shop>(1000, {.name = "shops"}, dc::Buffer<int>({2500, 9900}));

  const Quote best = std::ranges::min(shops.ask_all(Request{0}).get(), {}, &Quote::cents);
  std::printf("item 0: %d at shop %zu\n", best.cents, best.shop);

  std::vector<dc::Address<Shop>> nearby;
  for (std::size_t id = 10; id < 20; ++id) nearby.push_back(shops.address(id));
  const dc::Inbox<Quote> results(system);
  system.spawn<Buyer>(1, {.name = "buyer"}, dc::Buffer(nearby)).tell(0, Compare{1, results.address()});
  const Quote near = results.receive();
  std::printf("item 1: %d at shop %zu\n", near.cents, near.shop);
}
