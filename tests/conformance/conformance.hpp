// The fixture of a suite that runs on every device. Choose one with --gtest_filter='*/cuda'.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <dotcompute/dotcompute.hpp>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

namespace dc::test {

class Conformance : public testing::TestWithParam<std::string> {
 protected:
  /// Skips the test, with the reason, if there is no such device here.
  void SetUp() override;
  /// Fails the test if it left a fault unseen.
  void TearDown() override;

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const DeviceInfo& info() const { return device_->info(); }

  /// `sim` runs host code, so it sees only the faults that the headers can.
  [[nodiscard]] bool is_host_code() const { return info().id == "sim"; }
  /// One that would take too long over millions of items.
  [[nodiscard]] bool is_slow() const { return info().kind == DeviceKind::simulator; }

  /// Waits, and expects a fault that has `words` in its message and lies `lines_up` above the call. Then expects that
  /// the device still works.
  void expect_fault(const std::string& words, unsigned lines_up = 1,
                    std::source_location call = std::source_location::current()) const;

  /// `f` of each input, on the device.
  template <class In, class F>
  [[nodiscard]] auto map(const std::vector<In>& inputs, const F& f) const {
    const Buffer<In> in(inputs);
    const Buffer<decltype(f(inputs[0]))> out(inputs.size());
    device().for_each(in.size(), [=](std::size_t i) { out[i] = f(in[i]); });
    return out.to_vector();
  }

  /// Expects that `f` gives the same on the device as on the host.
  template <class In, class F>
  void expect_as_on_host(const std::vector<In>& inputs, F f) const {
    std::vector<decltype(f(inputs[0]))> expected;
    expected.reserve(inputs.size());
    for (const In& input : inputs) expected.push_back(f(input));
    EXPECT_EQ(map(inputs, f), expected);
  }

 private:
  std::optional<Device> device_;
};

/// Empty, one item, and each side of the widths of vectors and groups.
inline const std::vector<std::size_t> edge_sizes{0, 1, 2, 7, 9, 16, 17, 33, 64, 65, 257, 1031};

/// The same numbers on each run, from `least` to `most`.
std::vector<int> random_ints(std::size_t count, int least = -1000, int most = 1000, unsigned seed = 1);

template <class F>
auto tabulate(std::size_t count, F f) {
  std::vector<decltype(f(count))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}

/// Names the first element that differs.
template <class T>
testing::AssertionResult same(const std::vector<T>& got, const std::vector<T>& expected) {
  if (got.size() != expected.size())
    return testing::AssertionFailure() << got.size() << " elements, expected " << expected.size();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == expected[i]) continue;
    return testing::AssertionFailure() << "of " << got.size() << ", element " << i << " is "
                                       << testing::PrintToString(got[i]) << ", expected "
                                       << testing::PrintToString(expected[i]);
  }
  return testing::AssertionSuccess();
}

}  // namespace dc::test

#define DC_SKIP_IF(condition, what_is_missing) \
  if (condition) GTEST_SKIP() << info().id << " lacks " << (what_is_missing)
#define DC_NEEDS(capability) DC_SKIP_IF(!info().capabilities.capability, #capability)
#define DC_NEEDS_CHECKS() DC_SKIP_IF(is_host_code(), "the compiler's checks")
#define DC_NEEDS_SPEED() DC_SKIP_IF(is_slow(), "the speed for this size")
