// Index checks that also know their line when a kernel runs as host code on `sim`.
#pragma once

#include <concepts>
#include <cstddef>
#include <source_location>

#include "dotcompute/detail/builtins.hpp"

namespace dc::detail {

/// An index and where it was written. An operator cannot have a default argument, but a conversion can.
struct Index {
  std::size_t value;
  std::source_location place;

  template <std::convertible_to<std::size_t> I>
  Index(const I& index, std::source_location where = std::source_location::current())
      : value(static_cast<std::size_t>(index)), place(where) {}
};

// These fault the running item on `sim`, and throw `dc::Error` outside a kernel.
[[noreturn]] void fail_index(Index index, std::size_t extent, const char* what);
[[noreturn]] void fail_at(const char* reason, std::source_location place);

/// `what` is a constant that names the access.
inline void check_index(Index index, std::size_t extent, const char* what) {
  if (dc_on_device()) {
    dc_check_index(index.value, extent, what);
  } else if (index.value >= extent) {
    fail_index(index, extent, what);
  }
}

}  // namespace dc::detail
