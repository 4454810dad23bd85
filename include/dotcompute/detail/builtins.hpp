// The calls that the compiler turns into IR. The runtime defines them too, for kernels that run as host code on `sim`.
// A parameter marked "constant" must be one after inlining.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dc::abi {

enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };
enum class Scope : std::uint8_t { group, device, system };

/// `min` and `max` are signed for integers. For floats they skip a NaN, as `fmin` does, and put -0 below 0.
enum class AtomicOp : std::uint8_t { exchange, add, min, max, umin, umax, bit_and, bit_or, bit_xor };

/// How many elements an array in group memory has.
enum class Sizing : std::uint8_t {
  fixed,     ///< One.
  per_item,  ///< One for each item of the group.
  launch,    ///< It is the kernel's one block of `shared_bytes`, whatever the key and the element.
};

struct Peeked {
  std::uint64_t low, high;
};

/// The items that share a matrix product: a run of linear local ids.
inline constexpr std::uint32_t warp_items = 32;
/// The ids of named barriers are from 1 to this.
inline constexpr std::uint32_t last_barrier_id = 15;

using FourFloats [[gnu::vector_size(16)]] = float;

}  // namespace dc::abi

extern "C" {

/// True in code that the kernel compiler built.
inline bool dc_on_device() noexcept { return false; }

// `axis` is a constant. Only `dc_global_id` serves a `for_each`.
std::size_t dc_global_id(int axis) noexcept;
std::size_t dc_local_id(int axis) noexcept;
std::size_t dc_group_id(int axis) noexcept;
std::size_t dc_group_size(int axis) noexcept;
std::size_t dc_groups(int axis) noexcept;
std::uint32_t dc_lane() noexcept;
std::uint32_t dc_subgroup_size() noexcept;

/// `key` is the address of a global that stands for one place in the source. All four are constants.
void* dc_group_memory(const void* key, std::size_t element_bytes, std::size_t alignment, dc::abi::Sizing sizing);
std::size_t dc_shared_bytes() noexcept;

// Items that have returned take no part in these.
void dc_barrier();
void dc_grid_barrier();
void dc_subgroup_barrier();
std::uint64_t dc_subgroup_ballot(bool predicate);
/// Takes `lane` modulo the subgroup's size. The value from a lane that takes no part is unspecified.
std::uint32_t dc_subgroup_shuffle(std::uint32_t value, std::uint32_t lane);

// The first three parameters of the one and the first of the other are constants. Only host code uses the place.
void dc_named_barrier(std::uint32_t id, std::uint32_t items, bool waits, const char* file, std::uint32_t line);
dc::abi::FourFloats dc_mma(bool is_bf16, std::uint32_t a0, std::uint32_t a1, std::uint32_t a2, std::uint32_t a3,
                           std::uint32_t b0, std::uint32_t b1, float c0, float c1, float c2, float c3, const char* file,
                           std::uint32_t line);

/// `architecture` is a constant, as in 80 for sm_80. The next two calls may be made only where this is true.
bool dc_has_ptx(std::uint32_t architecture) noexcept;
/// The strings are constants, and the last two have a constraint letter for each register. The bits of each input
/// follow as a `std::uint64_t`. It returns a token that only `dc_ptx_output` may use.
std::uint64_t dc_ptx(const char* text, const char* outputs, const char* inputs, ...);
std::uint64_t dc_ptx_output(std::uint64_t token, std::uint32_t index);

// The rest of the calls come in one form for each of the four types that devices compute in.
// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
#define DC_TYPED_BUILTINS(T, suffix)                                                                                 \
  T dc_group_sum_##suffix(T value);                                                                                  \
  T dc_group_exclusive_sum_##suffix(T value);                                                                        \
  T dc_subgroup_sum_##suffix(T value);                                                                               \
  /* These return the old value. `op`, `order` and `scope` are constants. */                                         \
  T dc_atomic_##suffix(T* target, T value, dc::abi::AtomicOp op, dc::abi::Order order, dc::abi::Scope scope);        \
  T dc_atomic_compare_exchange_##suffix(T* target, T expected, T value, dc::abi::Order order, dc::abi::Scope scope); \
  T dc_atomic_load_##suffix(const T* target, dc::abi::Order order, dc::abi::Scope scope);                            \
  void dc_atomic_store_##suffix(T* target, T value, dc::abi::Order order, dc::abi::Scope scope);
// NOLINTEND(bugprone-macro-parentheses)
DC_TYPED_BUILTINS(std::uint32_t, i32)
DC_TYPED_BUILTINS(std::uint64_t, i64)
DC_TYPED_BUILTINS(float, f32)
DC_TYPED_BUILTINS(double, f64)
#undef DC_TYPED_BUILTINS

/// A relaxed atomic add, with a hint that neighbouring items mostly add the same amount to the same counter.
std::uint32_t dc_add_together(std::uint32_t* counter, std::uint32_t amount);

void dc_fence(dc::abi::Order order, dc::abi::Scope scope);

/// Faults unless `index < extent`. `what` is a constant that names the access, such as "index 0 of a view".
void dc_check_index(std::size_t index, std::size_t extent, const char* what);

/// The same for a buffer, and only on a device. It does nothing for one that is an argument, whose every access is
/// checked anyway; it is for a slice that the kernel made.
void dc_check_element(std::size_t index, std::size_t size, const void* data);

/// `reason` is a constant.
[[noreturn]] void dc_fail(const char* reason);

/// `format` and `types` are constants; see `abi::Site`. One `std::uint64_t` follows for each letter of `types`.
void dc_print(const char* format, const char* types, ...);

std::uint64_t dc_clock_ns() noexcept;

/// A hint that the CPU may fetch this part of a buffer into its cache. It never faults.
void dc_prefetch(const void* address) noexcept;
/// The 16 bytes at `address` if they lie in one buffer and the device reads them quickly; else zeros. It never faults.
dc::abi::Peeked dc_peek(const void* address) noexcept;

// See `detail::attempt`. A branch on the first follows it at once. The second returns the steps that are left.
bool dc_attempt(std::uint64_t steps);
std::uint64_t dc_attempt_end();
std::uint64_t dc_caught(int word);

/// What a group on the host's threads calls once all its items are at a grid barrier.
void dc_meet_groups() noexcept;

float dc_rsqrt_f32(float x) noexcept;
double dc_rsqrt_f64(double x) noexcept;

// Narrowing rounds to nearest, ties to even.
float dc_f16_to_f32(std::uint16_t bits) noexcept;
std::uint16_t dc_f32_to_f16(float x) noexcept;
float dc_bf16_to_f32(std::uint16_t bits) noexcept;
std::uint16_t dc_f32_to_bf16(float x) noexcept;
}
