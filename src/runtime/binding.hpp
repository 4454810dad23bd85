#pragma once

#include <cstdint>
#include <string>

#include "dotcompute/detail/values.hpp"

namespace dc::runtime {

/// As the user wrote it, if there is RTTI.
std::string name_of(const detail::TypeInfo& type);

/// An argument of a launch by name, as its parameter stores it.
class Binding {
 public:
  /// Returns why `argument` does not suit `parameter`, or an empty string. The argument must outlive the binding.
  std::string bind(const detail::ValueInfo& parameter, const detail::Argument& argument);

  [[nodiscard]] const void* value() const { return value_ != nullptr ? value_ : &number_; }

 private:
  bool convert(const detail::TypeInfo& type, long double number);

  const void* value_ = nullptr;
  std::uint64_t number_ = 0;
};

}  // namespace dc::runtime
