// How the text form spells each enumerator, in the order of its enum.
#pragma once

#include <array>
#include <string_view>

#include "ir/ir.hpp"

namespace dc::ir::keywords {

template <std::size_t N>
using List = std::array<std::string_view, N>;

inline constexpr List<3> kinds{"for_each", "grid", "helper"};
inline constexpr List<5> spaces{"global", "arguments", "constant", "group", "private"};
inline constexpr List<3> sizings{"fixed", "per_item", "launch"};
inline constexpr List<4> site_kinds{"range", "span", "failure", "print"};
inline constexpr List<9> atomic_ops{"exchange", "add", "min", "max", "umin", "umax", "and", "or", "xor"};
inline constexpr List<5> orders{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
inline constexpr List<3> scopes{"group", "device", "system"};

template <class Enum, std::size_t N>
constexpr std::string_view spell(const List<N>& list, Enum value) {
  return list[static_cast<std::size_t>(value)];
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// Whether the op's text has a memory order and a scope.
inline bool is_ordered(Op op) { return is_atomic(op) || op == Op::Fence; }

}  // namespace dc::ir::keywords
