#pragma once

#include <fmt/core.h>

#include <utility>

#include "dotcompute/error.hpp"

namespace dc::table {

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(ErrorKind::invalid_argument, fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace dc::table
