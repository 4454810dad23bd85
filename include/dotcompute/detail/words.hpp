// Maps a C++ number to the one of four types that devices compute in, and so to the builtins for it.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"

namespace dc::detail {

template <class T>
using Word = std::conditional_t<std::is_floating_point_v<T>, T,
                                std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>>;

template <class T>
concept HasWord = std::is_arithmetic_v<T> && sizeof(T) <= 8;

// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
#define DC_WORD_OVERLOADS(T, suffix)                                                                   \
  inline T word_group_sum(T value) { return dc_group_sum_##suffix(value); }                            \
  inline T word_group_exclusive_sum(T value) { return dc_group_exclusive_sum_##suffix(value); }        \
  inline T word_subgroup_sum(T value) { return dc_subgroup_sum_##suffix(value); }                      \
  inline T word_atomic(T* target, T value, abi::AtomicOp op, abi::Order order, abi::Scope scope) {     \
    return dc_atomic_##suffix(target, value, op, order, scope);                                        \
  }                                                                                                    \
  inline T word_compare_exchange(T* target, T expected, T value, abi::Order order, abi::Scope scope) { \
    return dc_atomic_compare_exchange_##suffix(target, expected, value, order, scope);                 \
  }                                                                                                    \
  inline T word_load(const T* target, abi::Order order, abi::Scope scope) {                            \
    return dc_atomic_load_##suffix(target, order, scope);                                              \
  }                                                                                                    \
  inline void word_store(T* target, T value, abi::Order order, abi::Scope scope) {                     \
    dc_atomic_store_##suffix(target, value, order, scope);                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
DC_WORD_OVERLOADS(std::uint32_t, i32)
DC_WORD_OVERLOADS(std::uint64_t, i64)
DC_WORD_OVERLOADS(float, f32)
DC_WORD_OVERLOADS(double, f64)
#undef DC_WORD_OVERLOADS

}  // namespace dc::detail
