#pragma once

#include <bit>
#include <cstdint>
#include <random>

#include "runtime/on_device.hpp"

using ::testing::ContainsRegex;
using ::testing::Not;

using Floats = dc::Buffer<float>;
using Ints = dc::Buffer<int>;

/// A test that runs on each device that plans graphs in a way of its own.
class OnGraphDevice : public OnDevice {
 protected:
  /// The simulator runs each launch as it was recorded.
  [[nodiscard]] bool fuses() const { return device().id() != "sim"; }
  [[nodiscard]] bool is_cpu() const { return device().info().kind == dc::DeviceKind::cpu; }
  /// Large enough to show a race, unless the device is too slow for that.
  [[nodiscard]] std::size_t many() const { return device().info().kind == dc::DeviceKind::simulator ? 3000 : 1 << 20; }

  void expect_kernels(const dc::Graph& graph, std::size_t count) const {
    EXPECT_EQ(graph.stats().kernels, fuses() ? count : graph.stats().launches) << graph.explain();
  }
  void expect_explained(const dc::Graph& graph, const std::string& pattern) const {
    if (fuses()) EXPECT_THAT(graph.explain(), ContainsRegex(pattern));
  }
};

inline std::string name_of_device(const ::testing::TestParamInfo<const char*>& test) {
  const std::string id = test.param;
  if (id == "cpu:scalar") return "scalar";
  return id == "interpreter:gpu" ? "gpu_lowering" : id;
}

#define RUN_ON_GRAPH_DEVICES(Suite)                                                                      \
  INSTANTIATE_TEST_SUITE_P(                                                                              \
      Devices, Suite,                                                                                    \
      ::testing::Values("cpu", "cpu:scalar", "sim", "interpreter", "interpreter:gpu", "opencl", "cuda"), \
      name_of_device)

inline std::vector<float> random_floats(std::size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(0.5F, 2.0F)(random);
  return values;
}

/// The index of the first element whose bits differ, or -1.
template <class T>
std::ptrdiff_t first_difference(const dc::Buffer<T>& a, const dc::Buffer<T>& b) {
  const auto x = a.read();
  const auto y = b.read();
  using Bytes = std::array<std::byte, sizeof(T)>;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::bit_cast<Bytes>(x[i]) != std::bit_cast<Bytes>(y[i])) return static_cast<std::ptrdiff_t>(i);
  }
  return -1;
}
