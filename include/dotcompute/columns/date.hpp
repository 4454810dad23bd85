#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>

#include "dotcompute/kernel.hpp"

namespace dc {

/// A day of the Gregorian calendar, laid out as Arrow's `date32`.
struct Date {
  std::int32_t days = 0;  ///< Since 1970-01-01.

  constexpr Date() = default;
  constexpr Date(std::chrono::sys_days day) : days(static_cast<std::int32_t>(day.time_since_epoch().count())) {}
  constexpr Date(std::chrono::year_month_day day) : Date(std::chrono::sys_days(day)) {
    if (!day.ok()) fail("the calendar has no such date");
  }
  constexpr Date(int year, int month, int day) {
    if (year < -32767 || year > 32767 || month < 1 || month > 12 || day < 1 || day > 31)
      fail("the calendar has no such date");
    *this = std::chrono::year(year) / month / day;
  }

  [[nodiscard]] static constexpr Date from_days(std::int32_t days) {
    return std::chrono::sys_days(std::chrono::days(days));
  }

  [[nodiscard]] constexpr std::chrono::year_month_day calendar() const {
    return std::chrono::sys_days(std::chrono::days(days));
  }
  [[nodiscard]] constexpr int year() const { return static_cast<int>(calendar().year()); }
  [[nodiscard]] constexpr int month() const { return static_cast<int>(static_cast<unsigned>(calendar().month())); }
  [[nodiscard]] constexpr int day() const { return static_cast<int>(static_cast<unsigned>(calendar().day())); }

  // Written out, since `<=>` costs a kernel three comparisons for one.
  friend constexpr bool operator==(Date a, Date b) { return a.days == b.days; }
  friend constexpr bool operator<(Date a, Date b) { return a.days < b.days; }
  friend constexpr bool operator>(Date a, Date b) { return a.days > b.days; }
  friend constexpr bool operator<=(Date a, Date b) { return a.days <= b.days; }
  friend constexpr bool operator>=(Date a, Date b) { return a.days >= b.days; }
  friend constexpr auto operator<=>(Date a, Date b) { return a.days <=> b.days; }

  friend constexpr Date operator+(Date date, std::int32_t days) { return from_days(date.days + days); }
  friend constexpr Date operator-(Date date, std::int32_t days) { return from_days(date.days - days); }
  friend constexpr std::int32_t operator-(Date a, Date b) { return a.days - b.days; }
};

/// As in "1998-09-02".
[[nodiscard]] std::string to_string(Date date);

}  // namespace dc
