// Arguments, limits and the registry.
#include <dlfcn.h>

#include "on_device.hpp"

using Pair = std::pair<int, short>;

namespace launch_test {

[[dc::kernel]] void mix(dc::Item item, std::span<const int> in, const dc::Buffer<float>& out, float factor,
                        std::uint8_t offset, Pair pair) {
  out[item.global.x] = static_cast<float>(in[item.global.x] + offset + pair.second) * factor;
}

[[dc::kernel]] void bump_both(dc::Item item, std::span<int> a, std::span<int> b) {
  a[item.global.x] += 1;
  b[item.global.x] += 10;
}

namespace one {
[[dc::kernel]] void twin(dc::Item /*item*/, std::span<int, 1> out) { out[0] = 1; }
}  // namespace one

namespace two {
[[dc::kernel]] void twin(dc::Item /*item*/, std::span<int, 1> out) { out[0] = 2; }
}  // namespace two

}  // namespace launch_test

namespace {

using dc::ErrorKind;
using launch_test::bump_both;
using Ints = dc::Buffer<int>;

class Launches : public OnDevice {};
RUN_ON_DEVICES(Launches);

TEST_P(Launches, CoverTheirExtentOnce) {
  const Ints visits(70 * 3 * 2);
  device().for_each({70, 3U, std::size_t{2}}, [=](int x, auto y, unsigned z) { ++visits[(z * 3 + y) * 70 + x]; });
  device().for_each({5, 0}, [=](int, int) { visits[0] = 9; });
  device().launch({.groups = {0}, .group_size = {4}}, [=](dc::Item) { visits[0] = 9; });
  EXPECT_THAT(visits.to_vector(), Each(1));
}

TEST_P(Launches, CarryBuffersInsideStructsAndArrays) {
  struct Table {
    char tag;
    std::array<Ints, 2> columns;
    alignas(64) std::array<int, 2048> lookup;
  };
  Table table{3, {Ints(counting(2)), Ints(2)}, {}};
  table.lookup.back() = 40;
  device().for_each(2, [=](int i) { table.columns[1][i] = table.columns[0][i] + table.tag + table.lookup[2046 + i]; });
  EXPECT_THAT(table.columns[1].to_vector(), ElementsAre(3, 44));
}

TEST_P(Launches, KeepOverlappingHostMemoryOverlapping) {
  std::vector<int> values(6);
  device().launch<bump_both>({.groups = {4}, .group_size = {1}}, std::span(values).subspan(1),
                             std::span(values).subspan(1, 4));
  EXPECT_THAT(values, ElementsAre(0, 11, 11, 11, 11, 0));
}

TEST_P(Launches, TakeOptionsAroundFunctionsAndLambdas) {
  const Ints x(2);
  device().launch<dc::unchecked(bump_both)>({.groups = {1}, .group_size = {2}}, x, x);
  device().for_each(2, dc::fast_math(dc::unchecked([=](int i) { x[i] += i; })));
  EXPECT_THAT(x.to_vector(), ElementsAre(11, 12));
}

TEST_P(Launches, PastALimitSayWhatFits) {
  const Ints x(1);
  const auto error = [&](ErrorKind kind, const dc::Grid& grid) {
    return error_of(kind, [&] { device().launch<bump_both>(grid, x, x); });
  };
  const dc::DeviceLimits& limits = device().info().limits;
  const std::string most = std::to_string(limits.group_items);
  EXPECT_THAT(error(ErrorKind::limit, {.group_size = {100, 100}}),
              AllOf(HasSubstr("bump_both"), HasSubstr("10000"), HasSubstr("limit is " + most),
                    HasSubstr(most + " items or fewer")));
  EXPECT_THAT(error(ErrorKind::limit, {.shared_bytes = SIZE_MAX}),
              HasSubstr("shared_bytes of " + std::to_string(limits.group_memory_bytes) + " fits"));
  EXPECT_THAT(error(ErrorKind::limit, {.groups = {1ULL << 32U, 1ULL << 32U}}), HasSubstr("4294967296"));
  EXPECT_THAT(error(ErrorKind::invalid_argument, {.group_size = {0}}), HasSubstr("at least 1"));

  const auto narrow = [=](std::int16_t i) { x[0] = i; };
  EXPECT_THAT(error_of(ErrorKind::limit, [&] { device().for_each(40'000, narrow); }), HasSubstr("ends at 32767"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { device().for_each({2, 2}, narrow); }),
              HasSubstr("no index for y"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { device().for_each({-2}, narrow); }), HasSubstr("negative"));
  EXPECT_THAT(x.to_vector(), Each(0));
}

TEST_P(Launches, ByNameConvertNumbersThatFit) {
  const dc::Buffer<float> out(2);
  device().launch("mix", {.groups = {2}}, counting(2), out, 0.5, 200, Pair{0, -100});
  EXPECT_THAT(out.to_vector(), ElementsAre(50, 50.5));
}

TEST(Registry, ChecksArguments) {
  const dc::Device device = dc::Device::open("cpu");
  const Ints ints(1);
  const dc::Buffer<float> floats(1);
  const std::vector<int> constant(1);
  std::vector<float> host(1);
  const auto error = [&](const char* name, auto&&... arguments) {
    return error_of(ErrorKind::invalid_argument, [&] { device.launch(name, {}, arguments...); });
  };
  EXPECT_THAT(error("mix", ints), HasSubstr("takes 5 arguments"));
  EXPECT_THAT(error("mix", floats, floats, 1, 1, Pair{}),
              HasSubstr("argument 1 is dc::Buffer<float>, but the parameter is std::span<const int>"));
  EXPECT_THAT(error("mix", ints, host, 1, 1, Pair{}), HasSubstr("argument 2 is std::span<float>"));
  EXPECT_THAT(error("mix", ints, floats, 1e300, 1, Pair{}), HasSubstr("argument 3 is 1e+300, which does not fit"));
  EXPECT_THAT(error("mix", ints, floats, 1, -1, Pair{}), HasSubstr("argument 4 is -1, which does not fit"));
  EXPECT_THAT(error("mix", ints, floats, 1, 1.5, Pair{}), HasSubstr("argument 4 is double"));
  EXPECT_THAT(error("mix", ints, floats, 1, 1, std::pair<int, int>{}), HasSubstr("argument 5 is std::pair<int, int>"));
  EXPECT_THAT(error("bump_both", ints, constant), HasSubstr("argument 2 is std::span<const int>"));
  EXPECT_THAT(error("one::twin", Ints(2)), HasSubstr("exactly 1"));
  EXPECT_THAT(error("mixx"), AllOf(HasSubstr("no kernel is called 'mixx'"), HasSubstr("launch_test::mix")));
  EXPECT_THAT(error("twin", ints), AllOf(HasSubstr("ambiguous"), HasSubstr("one::twin"), HasSubstr("two::twin")));

  device.launch("two::twin", {}, ints);
  EXPECT_THAT(ints.to_vector(), ElementsAre(2));
}

TEST(Registry, FollowsLibrariesInAndOut) {
  const dc::Device device = dc::Device::open("cpu");
  const Ints x(1 << 20);
  const auto launch = [&] { device.launch("loaded_increment", {.groups = {1 << 12}, .group_size = {256}}, x); };
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(LOADABLE, RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    launch();
    dlclose(library);
    EXPECT_THAT(error_of(ErrorKind::invalid_argument, launch), HasSubstr("no kernel is called"));
  }
  EXPECT_EQ(std::ranges::count(x.read(), 2), x.size());
}

}  // namespace
