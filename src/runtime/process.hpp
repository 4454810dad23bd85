// The one lock over the runtime's bookkeeping, and what `fork` and `exit` do to it.
//
// The lock covers storages, pools, timelines and faults. It is dropped for anything that can take long: waits,
// transfers, compiles and all but tiny kernels. A function that takes a `Lock&` may drop it for a while.
#pragma once

#include <atomic>
#include <mutex>

#include "dotcompute/device_info.hpp"

namespace dc::runtime {

using Lock = std::unique_lock<std::mutex>;

/// Throws in a forked child.
[[nodiscard]] Lock lock_runtime();

class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Whether this process was forked from one that had used the runtime. Destructors then do nothing.
bool forked() noexcept;
void throw_if_forked();

/// Drivers are shutting down once the program exits, so they are left alone from then on.
void begin_exit() noexcept;
bool exiting() noexcept;
void throw_if_driver_is_gone(const DeviceInfo& device);

/// Called when `main` returns, while the drivers still work.
inline std::atomic<void (*)()> before_exit{nullptr};

/// An object that is made at first use and never destroyed, so that users' globals can rely on it.
template <class T>
T& immortal() {
  static T* const object = new T();
  return *object;
}

}  // namespace dc::runtime
