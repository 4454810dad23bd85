// What the algorithms refuse. Each throws `dc::Error`.
#pragma once

#include <cstddef>
#include <string>

#include "dotcompute/device.hpp"

namespace dc::algorithms::detail {

[[noreturn]] void throw_no_offsets();
[[noreturn]] void throw_bad_offset(std::size_t index, const std::string& offset, std::size_t values);

void check_pairs(const char* what, std::size_t keys, std::size_t values);
void check_bins(const Device& device, std::size_t segments, std::size_t bins);
void check_range(double low, double high, std::size_t bins);

}  // namespace dc::algorithms::detail
