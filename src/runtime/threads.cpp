#include "runtime/threads.hpp"

#include <pthread.h>

#include <csignal>
#include <memory>

namespace dc::runtime {

void SpinLock::wait_and_lock() {
  int spins = 0;
  do {
    if (++spins % spins_between_checks == 0) std::this_thread::yield();
    relax();
  } while (held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire));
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
