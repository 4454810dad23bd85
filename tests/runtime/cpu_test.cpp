// How the cpu device cuts up a launch, seen through an image whose bodies are written here.
#include <random>

#include "on_device.hpp"

namespace {

using dc::abi::Box;
using dc::abi::Launch;

enum Mark : std::uint8_t { by_checked = 1, by_fast = 16 };

/// The guard holds for boxes that keep off the first row.
bool guard(const Launch* /*launch*/, const Box* box) { return box->begin[1] > 0; }

template <Mark By>
void visit(const Launch* launch, const Box* box, std::byte* scratch, dc::abi::Fault* /*fault*/) {
  const auto [width, height, depth] = launch->extent;
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(scratch) % 256, 0);
  EXPECT_EQ(box->begin[0] % 64, 0);
  EXPECT_TRUE(By == by_checked || guard(launch, box));
  auto* marks = static_cast<std::uint8_t*>(launch->roots[0]);
  for (std::uint64_t z = box->begin[2]; z < box->end[2]; ++z) {
    for (std::uint64_t y = box->begin[1]; y < box->end[1]; ++y) {
      for (std::uint64_t x = box->begin[0]; x < box->end[0]; ++x) marks[(z * height + y) * width + x] += By;
    }
  }
}

/// Reaches the launch machinery with an image that no compiler made.
class HandMade : public dc::Stream {
 public:
  explicit HandMade(const char* id) : Stream(dc::Device::open(id)) {
    image_.cpu[dc::abi::scalar] = {visit<by_checked>, visit<by_fast>, 16, 100'000, 0};
  }

  void run(const dc::Extent& extent, std::uint64_t cost, const dc::Buffer<std::uint8_t>& marks,
           const dc::Buffer<std::uint8_t>& input) {
    image_.cost = cost;
    const std::array block{marks.handle(), input.handle()};
    dc::detail::launch_each(target(), {&image_, nullptr}, &block, extent, {SIZE_MAX, SIZE_MAX, SIZE_MAX});
    wait();
  }

  void make_stale() { ++image_.version; }

 private:
  std::array<dc::abi::Root, 2> roots_{{{0, 1, 1, 1, 1, "marks"}, {32, 1, 1, 1, 0, "input"}}};
  dc::abi::KernelImage image_ = [this] {
    dc::abi::KernelImage image{};
    image.version = dc::abi::version;
    image.name = "visit";
    image.argument_bytes = 64;
    image.root_count = roots_.size();
    image.roots = roots_.data();
    image.guard = guard;
    return image;
  }();
};

TEST(Cpu, BoxesTileTheExtent) {
  std::mt19937 random(3);
  for (const char* id : {"cpu:threads=1", "cpu:threads=2", "cpu:threads=5"}) {
    HandMade stream(id);
    for (int trial = 0; trial < 150; ++trial) {
      const auto size = [&](unsigned most) { return 1 + random() % (random() % 2 == 0 ? 3 : most); };
      const dc::Extent extent{size(700), size(60), size(9)};
      const dc::Buffer<std::uint8_t> marks(extent.x * extent.y * extent.z);
      stream.run(extent, trial % 4 == 0 ? UINT64_MAX : random() % 300, marks, {});
      ASSERT_THAT(marks.to_vector(), Each(testing::AnyOf(by_checked, by_fast)))
          << id << ": " << extent.x << " x " << extent.y << " x " << extent.z;
    }
  }
}

TEST(Cpu, RunsTheFastVersionOnlyWithoutOverlap) {
  HandMade stream("cpu:threads=2");
  const dc::Buffer<std::uint8_t> whole(4097);
  const dc::Buffer<std::uint8_t> marks = whole.slice(0, 4096);
  stream.run({64, 64}, UINT64_MAX, marks, whole.slice(4095, 2));
  EXPECT_EQ(marks.read().back(), by_checked);
  stream.run({64, 64}, UINT64_MAX, marks, whole.slice(4096, 1));
  EXPECT_EQ(marks.read().back(), by_checked + by_fast);
}

TEST(Cpu, RefusesAnImageOfAnotherVersion) {
  HandMade stream("cpu");
  stream.make_stale();
  EXPECT_THAT(error_of(dc::ErrorKind::unsupported, [&] { stream.run(1, 1, {}, {}); }), HasSubstr("rebuild"));
}

}  // namespace
