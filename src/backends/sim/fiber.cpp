#include "backends/sim/fiber.hpp"

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <new>

// These are null unless the program was built with a sanitizer, whether or not this library was.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace dc::sim {

// Boost's own fiber class unwinds a stack that is dropped, and tells the sanitizers only in a special build.
using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

namespace {

constexpr std::size_t guard_bytes = std::size_t{64} << 10U;

bool has_address_sanitizer() { return __sanitizer_start_switch_fiber != nullptr; }
bool has_thread_sanitizer() { return __tsan_switch_to_fiber != nullptr; }

}  // namespace

struct FiberEntry {
  static void run(transfer_t from) {
    auto& fiber = *static_cast<Fiber*>(from.data);
    fiber.arrive(from.fctx, nullptr);
    fiber.function_();
  }
};

Fiber::Fiber(void (*function)(), std::size_t stack_bytes) : stack_bytes_(stack_bytes), function_(function) {
  void* mapping = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mprotect(mapping, guard_bytes, PROT_NONE);
  stack_ = static_cast<std::byte*>(mapping) + guard_bytes;
  context_ = make_fcontext(stack_ + stack_bytes_, stack_bytes_, FiberEntry::run);
  if (has_thread_sanitizer()) race_context_ = __tsan_create_fiber(0);
}

Fiber::~Fiber() {
  if (has_address_sanitizer()) __asan_unpoison_memory_region(stack_, stack_bytes_);
  if (race_context_ != nullptr) __tsan_destroy_fiber(race_context_);
  munmap(stack_ - guard_bytes, guard_bytes + stack_bytes_);
}

void Fiber::resume() {
  void* fake_stack = nullptr;
  if (has_address_sanitizer()) __sanitizer_start_switch_fiber(&fake_stack, stack_, stack_bytes_);
  void* context = context_;
  if (has_thread_sanitizer()) {
    caller_race_context_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(race_context_, 0);
  }
  context_ = jump_fcontext(context, this).fctx;
  if (has_address_sanitizer()) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void Fiber::suspend() {
  void* fake_stack = nullptr;
  void* caller = caller_;
  if (has_address_sanitizer()) __sanitizer_start_switch_fiber(&fake_stack, caller_stack_, caller_stack_bytes_);
  if (has_thread_sanitizer()) __tsan_switch_to_fiber(caller_race_context_, 0);
  arrive(jump_fcontext(caller, nullptr).fctx, fake_stack);
}

void Fiber::arrive(void* caller, void* fake_stack) {
  if (has_address_sanitizer()) __sanitizer_finish_switch_fiber(fake_stack, &caller_stack_, &caller_stack_bytes_);
  caller_ = caller;
}

}  // namespace dc::sim
