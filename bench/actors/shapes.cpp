#include "actors/shapes.hpp"

#include <stdexcept>

#include "race.hpp"

namespace bench::actors {

void play(const Load& load, const std::function<void(std::uint32_t, std::uint64_t)>& add) {
  const bool is_for_each_actor = load.shape == Shape::big || load.shape == Shape::scatter;
  for (std::uint32_t first = 0; first < (is_for_each_actor ? load.actors : 1); ++first) {
    std::uint32_t value = first;
    if (load.shape == Shape::big) add(first, 1);
    for (std::uint32_t i = 0, left = load.count; left != 0; ++i, --left) {
      switch (load.shape) {
        case Shape::rally:
        case Shape::ring: add(i % load.live, left); break;
        case Shape::counting: add(1, mix(i)); break;
        case Shape::fork_join: add(i % load.actors, mix(i)); break;
        case Shape::big: add(pick(mix((first << 20U) + left), load.actors), left), add(first, 1); break;
        case Shape::banking: add(payee(i, load.actors), i), add(payer(i, load.actors), -std::uint64_t{i}); break;
        case Shape::scatter:
          add(i == 0 ? first : pick(value, load.actors), value);
          value = mix(value + left);
          break;
        case Shape::batch: add(pick(mix(~i), load.live), mix(i)); break;
        case Shape::ask: add(0, i); break;
      }
    }
  }
}

void time_asks(const Load& load, Cast& cast, const std::function<std::uint64_t(std::uint32_t)>& ask) {
  cast.ask_seconds.resize(load.count);
  std::uint64_t expected = ask(0);
  std::uint32_t i = 0;
  const std::function<void()> next = [&] {
    expected += i;
    if (ask(i) != expected) throw std::runtime_error("an ask got a wrong answer");
  };
  for (; i < load.count; ++i) cast.ask_seconds[i] = seconds_of(next);
}

}  // namespace bench::actors
