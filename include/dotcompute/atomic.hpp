// Atomics on 32- and 64-bit integers, float and double, in buffers or group memory. Those that change the target
// return its old value. The order and the scope must be constants.
#pragma once

#include <concepts>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/detail/words.hpp"

namespace dc {

/// `relaxed`, `acquire`, `release`, `acq_rel` or `seq_cst`, as in `std::memory_order`.
using Order = abi::Order;
/// Who takes part: the `group`, the `device` or the whole `system`.
using Scope = abi::Scope;

namespace detail {

template <class T>
auto* atomic_word(T& target) {
  static_assert(HasWord<T> && sizeof(T) >= 4,
                "dc's atomics take 32- and 64-bit integers, float and double; use std::atomic_ref for other types");
  using Plain = Word<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Plain, Plain>*>(&target);
}

template <abi::AtomicOp Op, class T>
T atomic(T& target, T value, Order order, Scope scope) {
  return static_cast<T>(word_atomic(atomic_word(target), static_cast<Word<T>>(value), Op, order, scope));
}

}  // namespace detail

template <class T>
T atomic_add(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return detail::atomic<abi::AtomicOp::add>(target, value, order, scope);
}

template <class T>
T atomic_sub(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return dc::atomic_add(target, static_cast<T>(-static_cast<detail::Word<T>>(value)), order, scope);
}

/// For floats, this and `atomic_max` skip a NaN and put -0 below 0.
template <class T>
T atomic_min(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  constexpr auto op = std::is_signed_v<T> ? abi::AtomicOp::min : abi::AtomicOp::umin;
  return detail::atomic<op>(target, value, order, scope);
}

template <class T>
T atomic_max(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  constexpr auto op = std::is_signed_v<T> ? abi::AtomicOp::max : abi::AtomicOp::umax;
  return detail::atomic<op>(target, value, order, scope);
}

template <std::integral T>
T atomic_and(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return detail::atomic<abi::AtomicOp::bit_and>(target, value, order, scope);
}

template <std::integral T>
T atomic_or(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return detail::atomic<abi::AtomicOp::bit_or>(target, value, order, scope);
}

template <std::integral T>
T atomic_xor(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return detail::atomic<abi::AtomicOp::bit_xor>(target, value, order, scope);
}

template <class T>
T atomic_exchange(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  return detail::atomic<abi::AtomicOp::exchange>(target, value, order, scope);
}

/// Stores `value` if the target has the bits of `expected`.
template <class T>
T atomic_compare_exchange(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value,
                          Order order = Order::relaxed, Scope scope = Scope::device) {
  using Word = detail::Word<T>;
  return static_cast<T>(detail::word_compare_exchange(detail::atomic_word(target), static_cast<Word>(expected),
                                                      static_cast<Word>(value), order, scope));
}

template <class T>
T atomic_load(const T& target, Order order = Order::relaxed, Scope scope = Scope::device) {
  return static_cast<T>(detail::word_load(detail::atomic_word(target), order, scope));
}

template <class T>
void atomic_store(T& target, std::type_identity_t<T> value, Order order = Order::relaxed, Scope scope = Scope::device) {
  detail::word_store(detail::atomic_word(target), static_cast<detail::Word<T>>(value), order, scope);
}

inline void fence(Order order = Order::seq_cst, Scope scope = Scope::device) { dc_fence(order, scope); }

}  // namespace dc
