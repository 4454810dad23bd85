// The kernel builtins as host code. Those that need no item also work outside a kernel. A subgroup is one item.
#include "dotcompute/detail/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstring>

#include "backends/sim/attempt.hpp"
#include "backends/sim/simulation.hpp"
#include "dotcompute/detail/small_floats.hpp"
#include "dotcompute/item.hpp"
#include "dotcompute/kernel.hpp"
#include "passes/named_barriers.hpp"

namespace {

using dc::abi::AtomicOp;
using dc::abi::Order;
using dc::abi::Scope;
using dc::sim::Simulation;

constexpr const char* no_ptx = "host code cannot run PTX; call dc::ptx, which has a portable function";

Simulation& simulation() {
  if (Simulation::current() == nullptr) {
    throw dc::Error(dc::ErrorKind::invalid_argument, "a dc::Item works only inside a kernel; use device.launch");
  }
  return *Simulation::current();
}

[[noreturn]] void fail(std::string reason, std::source_location place) {
  if (Simulation* running = Simulation::current()) running->fault(std::move(reason), place.file_name(), place.line());
  throw dc::Error(dc::ErrorKind::fault, fmt::format("{}:{}: {}", place.file_name(), place.line(), reason));
}

enum class Over : std::uint8_t { group, earlier_items };

template <class T>
T sum(T value, Over over) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::size_t rank = 0;
  const std::vector<std::uint64_t>& all = simulation().exchange(bits, rank);
  T total = 0;
  for (std::size_t i = 0; i < (over == Over::group ? all.size() : rank); ++i) {
    std::memcpy(&value, &all[i], sizeof value);
    total += value;
  }
  return total;
}

template <std::integral T>
T apply(AtomicOp op, T old, T value) {
  const bool less = static_cast<std::make_signed_t<T>>(value) < static_cast<std::make_signed_t<T>>(old);
  switch (op) {
    case AtomicOp::exchange: return value;
    case AtomicOp::add: return old + value;
    case AtomicOp::min: return less ? value : old;
    case AtomicOp::max: return less ? old : value;
    case AtomicOp::umin: return std::min(old, value);
    case AtomicOp::umax: return std::max(old, value);
    case AtomicOp::bit_and: return old & value;
    case AtomicOp::bit_or: return old | value;
    case AtomicOp::bit_xor: return old ^ value;
  }
  return old;
}

template <std::floating_point T>
T apply(AtomicOp op, T old, T value) {
  if (op == AtomicOp::add) return old + value;
  if (op == AtomicOp::exchange || std::isnan(old)) return value;
  if (std::isnan(value)) return old;
  const bool less = value == old ? std::signbit(value) : value < old;
  return less == (op == AtomicOp::min) ? value : old;
}

template <class T>
T update(T* target, T value, AtomicOp op) {
  const std::atomic_ref<T> atomic(*target);
  T old = atomic.load();
  while (!atomic.compare_exchange_weak(old, apply(op, old, value))) {
  }
  return old;
}

}  // namespace

namespace dc::detail {

void fail_index(Index index, std::size_t extent, const char* what) {
  sim::fail_attempt(abi::SiteKind::range, what, index.place, index.value, extent);
  ::fail(fmt::format("{} is out of range: index {}, extent {}", what, static_cast<std::ptrdiff_t>(index.value), extent),
         index.place);
}

void fail_at(const char* reason, std::source_location place) {
  sim::fail_attempt(abi::SiteKind::failure, reason, place);
  ::fail(reason, place);
}

const void* host_key(const void* key, std::source_location place) {
  // User addresses leave the top sixteen bits free, and keys are only compared.
  const std::uintptr_t tag = (place.line() * 251U) + place.column();
  return std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(key) ^ (tag << 48U));
}

}  // namespace dc::detail

extern "C" {

std::size_t dc_global_id(int axis) noexcept { return simulation().global()[axis]; }
std::size_t dc_local_id(int axis) noexcept { return simulation().local()[axis]; }
std::size_t dc_group_id(int axis) noexcept { return simulation().group()[axis]; }
std::size_t dc_group_size(int axis) noexcept { return simulation().launch().group_size[axis]; }
std::size_t dc_groups(int axis) noexcept { return simulation().launch().extent[axis]; }
std::uint32_t dc_lane() noexcept { return 0; }
std::uint32_t dc_subgroup_size() noexcept { return 1; }

void* dc_group_memory(const void* key, std::size_t element_bytes, std::size_t /*alignment*/, dc::abi::Sizing sizing) {
  return simulation().group_memory(key, element_bytes, sizing);
}
std::size_t dc_shared_bytes() noexcept { return simulation().launch().shared_bytes; }

void dc_barrier() { simulation().barrier(); }
void dc_grid_barrier() { simulation().grid_barrier(); }
void dc_subgroup_barrier() {}
std::uint64_t dc_subgroup_ballot(bool predicate) { return predicate ? 1 : 0; }
std::uint32_t dc_subgroup_shuffle(std::uint32_t value, std::uint32_t /*lane*/) { return value; }

void dc_named_barrier(std::uint32_t id, std::uint32_t items, bool waits, const char* file, std::uint32_t line) {
  simulation().named_barrier(id, items, waits, {[=] { return dc::passes::deadlock_reason(id, items); }, file, line});
}

dc::abi::FourFloats dc_mma(bool is_bf16, std::uint32_t a0, std::uint32_t a1, std::uint32_t a2, std::uint32_t a3,
                           std::uint32_t b0, std::uint32_t b1, float c0, float c1, float c2, float c3, const char* file,
                           std::uint32_t line) {
  return std::bit_cast<dc::abi::FourFloats>(simulation().multiply(
      is_bf16 ? dc::ir::Type::BF16 : dc::ir::Type::F16, {{a0, a1, a2, a3}, {b0, b1}, {c0, c1, c2, c3}},
      {[] { return dc::ir::partial_warp_reason; }, file, line}));
}

bool dc_has_ptx(std::uint32_t /*architecture*/) noexcept { return false; }
std::uint64_t dc_ptx(const char* /*text*/, const char* /*outputs*/, const char* /*inputs*/, ...) { dc_fail(no_ptx); }
std::uint64_t dc_ptx_output(std::uint64_t /*token*/, std::uint32_t /*index*/) { dc_fail(no_ptx); }

// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
#define DC_TYPED_BUILTINS(T, suffix)                                                                                   \
  T dc_group_sum_##suffix(T value) { return sum(value, Over::group); }                                                 \
  T dc_group_exclusive_sum_##suffix(T value) { return sum(value, Over::earlier_items); }                               \
  T dc_subgroup_sum_##suffix(T value) { return value; }                                                                \
  T dc_atomic_##suffix(T* target, T value, AtomicOp op, Order, Scope) { return update(target, value, op); }            \
  T dc_atomic_compare_exchange_##suffix(T* target, T expected, T value, Order, Scope) {                                \
    std::atomic_ref(*target).compare_exchange_strong(expected, value);                                                 \
    return expected;                                                                                                   \
  }                                                                                                                    \
  T dc_atomic_load_##suffix(const T* target, Order, Scope) { return std::atomic_ref(*const_cast<T*>(target)).load(); } \
  void dc_atomic_store_##suffix(T* target, T value, Order, Scope) { std::atomic_ref(*target).store(value); }
// NOLINTEND(bugprone-macro-parentheses)
DC_TYPED_BUILTINS(std::uint32_t, i32)
DC_TYPED_BUILTINS(std::uint64_t, i64)
DC_TYPED_BUILTINS(float, f32)
DC_TYPED_BUILTINS(double, f64)
#undef DC_TYPED_BUILTINS

std::uint32_t dc_add_together(std::uint32_t* counter, std::uint32_t amount) {
  return update(counter, amount, AtomicOp::add);
}

/// The atomics above are all sequentially consistent, which leaves a fence nothing to do.
void dc_fence(Order /*order*/, Scope /*scope*/) {}

void dc_check_index(std::size_t index, std::size_t extent, const char* what) {
  if (index >= extent) dc::detail::fail_index({index, {}}, extent, what);
}

void dc_check_element(std::size_t index, std::size_t size, const void* /*data*/) {
  dc_check_index(index, size, "element of a buffer");
}

void dc_fail(const char* reason) { dc::detail::fail_at(reason, {}); }

void dc_print(const char* format, const char* types, ...) {
  std::vector<std::uint64_t> values(std::strlen(types));
  std::va_list list;
  va_start(list, types);
  for (std::uint64_t& value : values) value = va_arg(list, std::uint64_t);
  va_end(list);
  dc::runtime::print_line({dc::abi::SiteKind::print, format, types, "", 0}, values.data());
}

void dc_prefetch(const void* /*address*/) noexcept {}
dc::abi::Peeked dc_peek(const void* /*address*/) noexcept { return {}; }

std::uint64_t dc_clock_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

float dc_rsqrt_f32(float x) noexcept { return dc::rsqrt(x); }
double dc_rsqrt_f64(double x) noexcept { return dc::rsqrt(x); }

float dc_f16_to_f32(std::uint16_t bits) noexcept { return dc::detail::f16_to_f32(bits); }
std::uint16_t dc_f32_to_f16(float x) noexcept { return dc::detail::f32_to_f16(x); }
float dc_bf16_to_f32(std::uint16_t bits) noexcept { return dc::detail::bf16_to_f32(bits); }
std::uint16_t dc_f32_to_bf16(float x) noexcept { return dc::detail::f32_to_bf16(x); }
}
