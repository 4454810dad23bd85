#pragma once

#include <cstddef>

namespace dc::sim {

/// A stack that a function can leave and come back to, and that the sanitizers are told about. A fiber can be dropped
/// at any point without unwinding, which is how a fault leaves even `noexcept` code.
class Fiber {
 public:
  /// The first `resume` calls `function`, which must not return. Throws `std::bad_alloc`.
  Fiber(void (*function)(), std::size_t stack_bytes);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the fiber until it suspends.
  void resume();
  /// Called on the fiber.
  void suspend();

 private:
  friend struct FiberEntry;

  void arrive(void* caller, void* fake_stack);

  std::byte* stack_;  ///< The lowest address, above a guard.
  std::size_t stack_bytes_;
  void (*function_)();
  void* context_ = nullptr;
  void* caller_ = nullptr;

  // For the sanitizers.
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
  void* race_context_ = nullptr;
  void* caller_race_context_ = nullptr;
};

}  // namespace dc::sim
