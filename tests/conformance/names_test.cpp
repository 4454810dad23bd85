#include <span>

#include "conformance.hpp"

// The generated source has helpers with names like these.
[[dc::kernel]] void add(dc::Item item, std::span<int> x) { x[item.global.x] += 1; }
[[dc::kernel]] void report(dc::Item item, std::span<int> x) { x[x[item.global.x]] += 10; }

namespace dc::test {
namespace {

TEST_P(Conformance, KernelsMayBeNamedLikeHelpers) {
  const Buffer<int> x(2);
  device().launch<add>({}, x);
  device().launch<report>({}, x);
  EXPECT_THAT(x.to_vector(), testing::ElementsAre(1, 10));
}

}  // namespace
}  // namespace dc::test
