#include "table/bits.hpp"

#include <bit>
#include <cstring>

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

Bits pack_bits(std::span<const bool> values) {
  const auto bytes = detail::unfilled<std::uint8_t>((values.size() + 7) / 8);
  const HostView<std::uint8_t> view = bytes.write();
  const auto pack = [&](std::size_t byte, std::size_t count) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &values[8 * byte], count);
    view.data()[byte] = detail::bits_of_bytes(eight);
  };
  for (std::size_t byte = 0; byte < values.size() / 8; ++byte) pack(byte, 8);
  if (values.size() % 8 != 0) pack(values.size() / 8, values.size() % 8);
  return {bytes, 0, values.size()};
}

}  // namespace dc::table
