// Inline PTX, with a portable function beside it. docs/low-level.md is the manual.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/half.hpp"

namespace dc {

namespace detail {

/// What the text says of its operands.
struct PtxOperands {
  std::size_t count = 0;  ///< One more than the highest number.
  std::size_t distinct = 0;
  bool has_stray_percent = false;
};

template <std::size_t N>
struct PtxText {
  std::array<char, N> chars{};

  consteval PtxText(const char (&text)[N]) {  // NOLINT(modernize-avoid-c-arrays): a string literal.
    for (std::size_t i = 0; i < N; ++i) chars[i] = text[i];
  }

  [[nodiscard]] consteval bool is_ascii() const {
    for (std::size_t i = 0; i + 1 < N; ++i) {
      if ((chars[i] < ' ' || chars[i] > '~') && chars[i] != '\n' && chars[i] != '\t') return false;
    }
    return chars[N - 1] == '\0';
  }

  [[nodiscard]] consteval PtxOperands operands() const {
    const auto is_digit = [&](std::size_t i) { return chars[i] >= '0' && chars[i] <= '9'; };
    PtxOperands found;
    std::array<bool, N + 1> seen{};  // The text is too short to name every number up to N.
    for (std::size_t i = 0; i + 1 < N; ++i) {
      if (chars[i] != '%') continue;
      if (chars[++i] == '%') continue;
      found.has_stray_percent |= !is_digit(i);
      std::size_t number = 0;
      for (; is_digit(i); ++i) number = number > N ? number : (number * 10) + static_cast<std::size_t>(chars[i] - '0');
      --i;
      found.count = number < found.count ? found.count : number + 1;
      found.distinct += std::exchange(seen[number < N ? number : N], true) ? 0 : 1;
    }
    return found;
  }
};

/// The letter by which CUDA's `asm` names the kind of register that holds a `T`, or 0 if none does.
template <class T>
consteval char ptx_constraint() {
  if constexpr (std::is_same_v<T, float>) return 'f';
  if constexpr (std::is_same_v<T, double>) return 'd';
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, f16> || std::is_same_v<T, bf16>) {
    if (sizeof(T) == 2) return 'h';
    if (sizeof(T) == 4) return 'r';
    if (sizeof(T) == 8) return 'l';
  }
  return 0;
}

template <class T>
using PtxBits =
    std::conditional_t<sizeof(T) == 2, std::uint16_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
struct PtxOutputs {
  using Element = T;
  static constexpr std::size_t count = 1;
};
template <>
struct PtxOutputs<void> {
  using Element = int;
  static constexpr std::size_t count = 0;
};
template <class T, std::size_t N>
struct PtxOutputs<std::array<T, N>> {
  using Element = T;
  static constexpr std::size_t count = N;
};

template <char... Letters>
inline constexpr char ptx_constraints[] = {Letters..., '\0'};  // NOLINT(modernize-avoid-c-arrays): a C string.

template <PtxText Text, class Result, std::size_t... Output, class... Inputs>
Result run_ptx(std::index_sequence<Output...> /*outputs*/, Inputs... inputs) {
  using T = typename PtxOutputs<Result>::Element;
  [[maybe_unused]] const std::uint64_t token =
      dc_ptx(Text.chars.data(), ptx_constraints<(void(Output), ptx_constraint<T>())...>,
             ptx_constraints<ptx_constraint<Inputs>()...>, std::uint64_t{std::bit_cast<PtxBits<Inputs>>(inputs)}...);
  if constexpr (!std::is_void_v<Result>)
    return Result{std::bit_cast<T>(static_cast<PtxBits<T>>(dc_ptx_output(token, Output)))...};
}

}  // namespace detail

/// Runs `Text` on a CUDA device of at least `Architecture`, as in 80 for sm_80, and `portable(inputs...)` anywhere
/// else. The two must mean the same.
///
/// What `portable` returns gives the outputs: none, one number, or a `std::array` of them. The text numbers the outputs
/// from `%0` and then the inputs, and writes its own percent signs as `%%`. It runs once for each call.
template <detail::PtxText Text, unsigned Architecture = 0, class Portable, class... Inputs>
auto ptx(const Portable& portable, Inputs... inputs) {
  constexpr bool is_callable = std::is_invocable_v<const Portable&, Inputs...>;
  static_assert(is_callable, "dc::ptx takes a portable function, and then the inputs to call it with");
  if constexpr (is_callable) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const Portable&, Inputs...>>;
    using Outputs = detail::PtxOutputs<Result>;
    constexpr bool inputs_fit = (... && (detail::ptx_constraint<Inputs>() != 0));
    constexpr bool outputs_fit = detail::ptx_constraint<typename Outputs::Element>() != 0;
    constexpr detail::PtxOperands named = Text.operands();
    static_assert(inputs_fit, "an input of dc::ptx must be an integer or a float of 16, 32 or 64 bits");
    static_assert(outputs_fit,
                  "the portable function of dc::ptx must return void, an integer or a float of 16, 32 or 64 bits, or "
                  "a std::array of those");
    static_assert(Text.is_ascii(), "the text of dc::ptx must be printable ASCII, tabs and newlines");
    static_assert(!named.has_stray_percent,
                  "in the text of dc::ptx, % starts an operand's number; write a special register as %%laneid");
    static_assert(
        named.has_stray_percent || (named.count == Outputs::count + sizeof...(Inputs) && named.distinct == named.count),
        "the text of dc::ptx must use each operand and no other: the outputs from %0, and then the inputs");
    if constexpr (inputs_fit && outputs_fit) {
      if (dc_has_ptx(Architecture))
        return detail::run_ptx<Text, Result>(std::make_index_sequence<Outputs::count>(), inputs...);
    }
    return portable(inputs...);
  }
}

}  // namespace dc
