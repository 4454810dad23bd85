// The fixture of a test that runs on each shape of the actor loop. Choose one with --gtest_filter='*/resident'.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <dotcompute/actor.hpp>
#include <optional>
#include <ostream>
#include <thread>

#include "on_device.hpp"

using namespace std::chrono_literals;
using ::testing::ElementsAreArray;
using ::testing::EndsWith;
using ::testing::IsEmpty;
using ::testing::SizeIs;

struct Setup {
  const char* name;
  const char* device;
  std::optional<bool> resident{};
  dc::Parallel parallel = dc::Parallel::when_faster;

  friend std::ostream& operator<<(std::ostream& out, const Setup& setup) { return out << setup.name; }
};

inline constexpr std::array setups{
    Setup{"cpu", "cpu"},
    Setup{"shards", "cpu:threads=3", {}, dc::Parallel::always},
    Setup{"sim", "sim"},
    // The two shapes for GPUs as host code, and the resident one as it is lowered for CUDA.
    Setup{"launched", "sim", false, dc::Parallel::always},
    Setup{"resident", "sim", true},
    Setup{"lowered", "interpreter:gpu", true},
    Setup{"opencl", "opencl"},
    Setup{"cuda", "cuda"},
    Setup{"cuda_launched", "cuda", false},
};

class ActorTest : public ::testing::TestWithParam<::Setup> {
 protected:
  void SetUp() override {
    try {
      device_ = dc::Device::open(GetParam().device);
    } catch (const dc::Error& error) {
      if (error.kind() != dc::ErrorKind::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
    restart({});
  }

  /// Replaces the system.
  void restart(dc::SystemOptions options) {
    options.resident = GetParam().resident;
    system_.emplace(*device_, options);
  }
  void destroy() { system_.reset(); }

  [[nodiscard]] const dc::Device& device() const { return *device_; }
  [[nodiscard]] dc::ActorSystem& system() { return *system_; }

  [[nodiscard]] static dc::FamilyOptions in_setup(dc::FamilyOptions options = {}) {
    options.parallel = GetParam().parallel;
    return options;
  }
  template <class A>
  dc::Actors<A> spawn(std::size_t count, dc::FamilyOptions options = {}) {
    return system().spawn<A>(count, in_setup(std::move(options)));
  }

  /// `sim` runs host code, which has no step budget and sees only the faults that the headers can.
  [[nodiscard]] bool is_host_code() const { return device_->id() == "sim"; }
  /// `many` on a device that is quick enough for it.
  [[nodiscard]] std::size_t scaled(std::size_t many, std::size_t few) const {
    return device_->info().kind == dc::DeviceKind::simulator ? few : many;
  }

 private:
  std::optional<dc::Device> device_;
  std::optional<dc::ActorSystem> system_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name.
#define RUN_IN_SETUPS(Suite)         \
  class Suite : public ActorTest {}; \
  INSTANTIATE_TEST_SUITE_P(Setups, Suite, ::testing::ValuesIn(setups), ::testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

/// The counts, in the order of `ActorStats`: sent, handled, failed, dropped and queued.
template <class A>
std::array<std::uint64_t, 5> counts(const dc::Actors<A>& actors) {
  const dc::ActorStats stats = actors.stats();
  return {stats.sent, stats.handled, stats.failed, stats.dropped, stats.queued};
}

/// Whether `holds` comes true within a minute.
template <class Condition>
bool eventually(Condition holds) {
  for (const auto end = std::chrono::steady_clock::now() + 60s; !holds(); std::this_thread::sleep_for(200us)) {
    if (std::chrono::steady_clock::now() > end) return false;
  }
  return true;
}
