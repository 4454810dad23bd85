// Prints sums whose last bits depend on the order of their terms.
#include <cmath>
#include <cstdio>
#include <dotcompute/query.hpp>

int main() {
  const auto terms = dc::iota(dc::Device::open("cpu"), 3'000'000).select([](std::int64_t n) {
    return std::ldexp(static_cast<double>((n * 7919 % 10'007) - 5003) / 3, static_cast<int>(n * 31 % 200));
  });
  const auto both_signs = terms.join(
      dc::iota(dc::Device::open("cpu"), 2), [](double) { return 0; }, [](std::int64_t) { return 0; },
      [](double term, std::int64_t side) { return side == 0 ? term : 1 - term; });
  std::printf("%a %a %a\n", terms.sum(), both_signs.sum(), both_signs.distinct().sum());
}
