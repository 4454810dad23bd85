#include "table/bits.hpp"

#include <bit>

#include "table/errors.hpp"

namespace dc::table {

HostBits::HostBits(const Bits& bits) : bytes_(bits.bytes.read()), first_(bits.first), rows_(bits.rows) {
  if (rows_ != 0 && first_ + rows_ > bytes_.size() * 8) {
    refuse("{} bits from bit {} on do not fit in their {} bytes", rows_, first_, bytes_.size());
  }
}

std::size_t HostBits::count_clear() const {
  std::size_t set = 0;
  for (std::size_t row = 0; row < rows_;) {
    const bool whole_byte = (first_ + row) % 8 == 0 && rows_ - row >= 8;
    set += whole_byte ? std::popcount(bytes_.data()[(first_ + row) / 8]) : static_cast<int>((*this)[row]);
    row += whole_byte ? 8 : 1;
  }
  return rows_ - set;
}

}  // namespace dc::table
