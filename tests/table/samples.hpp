#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dotcompute/error.hpp"
#include "dotcompute/table.hpp"

namespace samples {

using Microtime = std::chrono::sys_time<std::chrono::microseconds>;
using Cells = std::vector<std::string>;

template <class T>
dc::Buffer<T> buffer(std::initializer_list<T> values) {
  return dc::Buffer<T>(values);
}

/// A column's values as they print.
inline Cells cells(const dc::Table& table, const std::string& name) {
  Cells result;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string text = to_string(dc::Table({{"", table[name].slice(row, 1)}}));
    result.push_back(text.substr(1, text.size() - 2));
  }
  return result;
}

template <class Function>
std::string error_of(Function function) {
  try {
    (void)function();
  } catch (const dc::Error& error) {
    return error.what();
  }
  return "no error";
}

inline dc::Table every_type() {
  using Cents = dc::Decimal<2>;
  const dc::Bits not_second{buffer<std::uint8_t>({0b10100}), 2, 3};
  const Microtime noon = std::chrono::sys_days(std::chrono::year(2024) / 2 / 29) + std::chrono::hours(12);
  return dc::Table({
      {"small", buffer<std::int8_t>({-1, 0, 1})},
      {"large", buffer<std::uint64_t>({0, 1, UINT64_MAX})},
      {"real", buffer<std::optional<double>>({0.1, std::nullopt, -2.5e300})},
      {"flag", buffer({true, false, true})},
      {"day", buffer<dc::Date>({{1969, 12, 31}, {1970, 1, 1}, {2024, 2, 29}})},
      {"price", buffer({Cents(1.25), Cents(-0.05), Cents(1000)})},
      {"time", buffer({noon, Microtime(std::chrono::microseconds(-1)), Microtime()})},
      {"wait", buffer<std::chrono::milliseconds>({std::chrono::seconds(2), {}, std::chrono::milliseconds(-5)})},
      {"text", dc::Nullable{dc::Strings{"", "hidden", "a \"long\" one,\non two lines"}, not_second}},
      {"kind", dc::Strings::dictionary(buffer({1, 0, 1}), dc::Strings{"red", "grün"})},
  });
}

}  // namespace samples
