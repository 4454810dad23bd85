#include "feed/checks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <utility>

#include "dotcompute/error.hpp"

namespace dc::feed {

namespace {

constexpr std::int64_t longest = std::int64_t{1} << 58U;
constexpr std::int64_t furthest = INT64_MAX - (4 * longest);

[[noreturn]] void refuse(const std::string& why) { throw Error(ErrorKind::invalid_argument, "a feed's " + why); }

template <class N>
void check_between(const char* name, N value, std::int64_t least, std::int64_t most, const char* unit = "") {
  if (std::cmp_less(value, least) || std::cmp_greater(value, most))
    refuse(fmt::format("{} is {}{}; it must be from {} to {}{}", name, value, unit, least, most, unit));
}

void check(const Batches& batches) {
  if (batches.count == 0) refuse("batch count is 0; it must be at least 1");
  check_between("batch delay", batches.delay.count(), 0, INT64_MAX, " ns");
}

void check(const CountWindows& windows) {
  check_between("window size", windows.size, 1, longest);
  check_between("window step", windows.step, 0, static_cast<std::int64_t>(windows.size));
}

void check(const TimeWindows& windows) {
  check_between("window size", windows.size.count(), 1, longest, " ns");
  check_between("window step", windows.step.count(), 0, windows.size.count(), " ns");
  check_between("lateness", windows.lateness.count(), 0, longest, " ns");
}

}  // namespace

void check_options(const FeedOptions& options, bool has_event_time) {
  std::visit([](const auto& window) { check(window); }, options.window);
  const auto* by_time = std::get_if<TimeWindows>(&options.window);
  if (has_event_time && by_time == nullptr) refuse("lambda for time needs .window = dc::TimeWindows{...}");
  if (!has_event_time && by_time != nullptr && by_time->lateness.count() != 0)
    refuse("lateness needs a lambda that gives each value's own time");
  if (options.capacity == 0) refuse("capacity is 0; it must be at least 1");
  if (options.overflow == Overflow::expand) refuse("queue cannot expand; use block with a larger capacity");
  if (options.sample.every == 0) refuse("sample.every is 0; 1 keeps every value");
  if (std::isnan(options.sample.fraction) || options.sample.fraction < 0 || options.sample.fraction > 1)
    refuse(fmt::format("sample.fraction is {}; it must be from 0 to 1", options.sample.fraction));
}

std::int64_t checked_event_time(Timespan time) {
  check_between("event time", time.count(), -furthest, furthest, " ns");
  return time.count();
}

}  // namespace dc::feed
