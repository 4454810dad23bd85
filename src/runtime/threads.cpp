#include "runtime/threads.hpp"

#include <pthread.h>

#include <csignal>
#include <memory>

namespace dc::runtime {

void SpinLock::wait_and_lock() {
  // The thread that wants it may have lost its core, so others hold back only for a while.
  for (int spins = 0; spins < spins_between_checks && wanted_.load(std::memory_order_relaxed); ++spins) relax();
  for (int spins = 1; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
       ++spins) {
    if (!wanted_.load(std::memory_order_relaxed)) wanted_.store(true, std::memory_order_relaxed);
    if (spins % spins_between_checks == 0) std::this_thread::yield();
    relax();
  }
  wanted_.store(false, std::memory_order_relaxed);
}

std::thread start_thread(std::function<void()> work) {
  // A new thread inherits this one's mask.
  sigset_t blocked;
  sigset_t original;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &original);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &original, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  std::thread thread(std::move(work));
  pthread_setname_np(thread.native_handle(), "dotcompute");
  return thread;
}

}  // namespace dc::runtime
