#include "runtime/process.hpp"

#include <pthread.h>

#include <atomic>

#include "dotcompute/error.hpp"

namespace dc::runtime {
namespace {

std::atomic<bool> is_forked{false};
std::atomic<bool> is_exiting{false};

struct Process {
  Process() {
    pthread_atfork(nullptr, nullptr, [] { is_forked.store(true); });
  }

  std::mutex mutex;
};

}  // namespace

Lock lock_runtime() {
  throw_if_forked();
  return Lock(immortal<Process>().mutex);
}

bool forked() noexcept { return is_forked.load(std::memory_order_relaxed); }

void throw_if_forked() {
  immortal<Process>();  // From its first use on, the runtime watches for forks.
  if (forked()) {
    throw Error(ErrorKind::unavailable,
                "this process was forked from one that had used DotCompute, and neither threads nor drivers survive a "
                "fork; exec a new program, or fork before the first buffer or device is made");
  }
}

void begin_exit() noexcept { is_exiting.store(true); }

bool exiting() noexcept { return is_exiting.load(std::memory_order_relaxed); }

void throw_if_driver_is_gone(const DeviceInfo& device) {
  if (exiting() && !device.capabilities.host_memory) {
    throw Error(ErrorKind::unavailable,
                device.id + " cannot be used while the program exits; launch and read results before main returns",
                {.device = device.id});
  }
}

}  // namespace dc::runtime
