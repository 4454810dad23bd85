#pragma once

#include <cstdint>

namespace dc::runtime {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on nothing.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(get()) {
    if (!was_default()) set(default_mode);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    if (!was_default()) set(saved_);
  }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t default_mode = 0x1f80;
  static constexpr std::uint64_t status_flags = 0x3f;
  static std::uint64_t get() { return __builtin_ia32_stmxcsr(); }
  static void set(std::uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<std::uint32_t>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t default_mode = 0;
  static constexpr std::uint64_t status_flags = 0;
  static std::uint64_t get() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#error "DotCompute runs on x86-64 and AArch64"
#endif

  [[nodiscard]] bool was_default() const { return (saved_ & ~status_flags) == default_mode; }

  std::uint64_t saved_;
};

}  // namespace dc::runtime
