// Finds and opens devices, and lets their work end before the program does.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "dotcompute/device.hpp"
#include "runtime/device_state.hpp"
#include "runtime/environment.hpp"
#include "runtime/tuning/specialisations.hpp"

namespace dc::runtime {
namespace {

using namespace std::chrono_literals;

/// How long an exit waits for kernels on the host's own threads, which are safe to abandon.
constexpr auto exit_patience = 500ms;

struct OpenDevices {
  std::mutex mutex;  ///< Never taken while the runtime's lock is held.
  std::map<std::string, DeviceState*, std::less<>> by_id;
};

std::vector<DeviceState*> open_devices() {
  auto& devices = immortal<OpenDevices>();
  const std::lock_guard lock(devices.mutex);
  std::vector<DeviceState*> all;
  for (const auto& [id, device] : devices.by_id) {
    if (id == device->info().id) all.push_back(device);
  }
  return all;
}

template <class Wait>
void wait_for_each_device(Wait wait) noexcept {
  if (forked() || exiting()) return;
  for (DeviceState* device : open_devices()) {
    try {
      Lock lock = lock_runtime();
      wait(lock, *device);
    } catch (const Error& error) {
      std::fprintf(stderr, "dotcompute: work on %s was lost: %s\n", device->info().id.c_str(), error.what());
    }
  }
}

/// Collects the last launches, so that what they printed and their faults are not lost.
void finish_before_exit() {
  if (auto* const hook = before_exit.load()) hook();
  stop_specialising();
  static const auto deadline = std::chrono::steady_clock::now() + exit_patience;
  wait_for_each_device([&](Lock& lock, DeviceState& device) {
    if (device.discrete == nullptr) {
      const std::unique_ptr<Marker> end = device.timelines.front().mark(Timing::off);  // It follows every stream.
      const Unlocked unlocked(lock);
      while (!end->done()) {
        if (std::chrono::steady_clock::now() > deadline) return;
        std::this_thread::sleep_for(100us);
      }
    }
    device.finish(lock);
  });
}

/// The main thread's destructors run before any exit handler. PoCL 3.1 needs that: it adds handlers as it compiles,
/// and crashes if they run while a launch is still compiling (tests runtime.globals.opencl).
[[gnu::constructor]] void finish_when_main_returns() {
  struct Hook {
    ~Hook() { finish_before_exit(); }
  };
  if (gettid() != getpid()) return;
  thread_local const Hook hook;
}

std::string best_device_id() {
  for (const Driver& driver : drivers()) {
    if (!driver.may_have_gpu()) continue;
    try {
      for (const DeviceInfo& device : driver.list()) {
        if (device.kind == DeviceKind::gpu && device.problem.empty()) return device.id;
      }
    } catch (const Error&) {
      continue;  // `discover` gives the reason.
    }
  }
  return "cpu";
}

std::unique_ptr<Backend> open_backend(std::string_view id) {
  const std::size_t colon = std::min(id.find(':'), id.size());
  std::string names;
  for (const Driver& driver : drivers()) {
    if (driver.name == id.substr(0, colon)) return driver.open(id.substr(std::min(colon + 1, id.size())));
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", driver.name);
  }
  throw Error(ErrorKind::unavailable,
              fmt::format("there is no device called '{}'{}; this build has {}, as in 'cpu' or 'cuda:1'", id,
                          id == environment().device ? " (from DOTCOMPUTE_DEVICE)" : "", names),
              {.device = std::string(id)});
}

}  // namespace

DeviceState& open_device(std::string_view id) {
  throw_if_forked();
  auto& devices = immortal<OpenDevices>();
  const std::lock_guard lock(devices.mutex);
  if (const auto found = devices.by_id.find(id); found != devices.by_id.end()) return *found->second;

  std::string chosen(id.empty() ? environment().device : id);
  if (chosen.empty()) chosen = best_device_id();
  std::unique_ptr<Backend> backend = open_backend(chosen);
  const std::string own_id = backend->info().id;
  if (!devices.by_id.contains(own_id)) {
    devices.by_id.emplace(own_id, new DeviceState(std::move(backend)));
    // Handlers run in reverse, so this one comes before those that the driver has just added.
    std::atexit([] {
      finish_before_exit();
      begin_exit();
    });
  }
  return *devices.by_id.emplace(id, devices.by_id.at(own_id)).first->second;
}

void finish_all_devices() noexcept {
  wait_for_each_device([](Lock& lock, DeviceState& device) { device.finish(lock); });
}

}  // namespace dc::runtime

dc::Discovery dc::discover() {
  runtime::throw_if_forked();
  Discovery found;
  for (const runtime::Driver& driver : runtime::drivers()) {
    try {
      const std::vector<DeviceInfo> devices = driver.list();
      found.devices.insert(found.devices.end(), devices.begin(), devices.end());
      if (devices.empty()) found.missing.push_back({std::string(driver.name), "its driver lists no devices"});
    } catch (const Error& error) {
      found.missing.push_back({std::string(driver.name), error.what()});
    }
  }
  return found;
}
