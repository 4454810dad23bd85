// Fusion proves what it needs from a launch's actual numbers, but the code that it makes takes them as arguments. So
// one compiled kernel serves every size for which the same proof holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ir/ir.hpp"
#include "runtime/range_set.hpp"

namespace dc::fusion {

using Triple = std::array<std::uint64_t, 3>;

inline std::uint64_t volume(const Triple& size) { return size[0] * size[1] * size[2]; }

/// A part of one of a graph's buffers, which it numbers.
struct Binding {
  std::uint32_t buffer = 0;
  runtime::Range range{};

  [[nodiscard]] bool overlaps(const Binding& other) const {
    return buffer == other.buffer && range.overlaps(other.range);
  }
  bool operator==(const Binding&) const = default;
};

/// Guarded code with all that it is launched with. Whatever that code takes for granted holds.
struct Launch {
  std::shared_ptr<const ir::Function> code;
  std::vector<std::byte> arguments;  ///< As the kernel sees them.
  std::vector<Binding> bindings;     ///< One for each buffer root.
  Triple extent{1, 1, 1};
  Triple group_size{1, 1, 1};
  std::uint64_t shared_bytes = 0;
};

}  // namespace dc::fusion
