// What the runtime's own threads share.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace dc::runtime {

/// Waking a thread takes tens of microseconds, so one stays awake for a few times that in case more work comes.
inline constexpr std::chrono::microseconds spin_time{200};
inline constexpr int spins_between_checks = 32;

inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// For a lock that is held for so short a time that sleeping would cost more. A thread that takes it again and again
/// lets a waiting one in.
class SpinLock {
 public:
  void lock() {
    if (wanted_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire)) wait_and_lock();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock();

  std::atomic<bool> held_{false};
  std::atomic<bool> wanted_{false};
};

/// The thread leaves the program's signals to the program's own. Throws `std::system_error`.
std::thread start_thread(std::function<void()> work);

}  // namespace dc::runtime
