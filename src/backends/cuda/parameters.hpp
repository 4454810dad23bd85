#pragma once

#include <bit>
#include <functional>

#include "backends/cuda/kernel.hpp"

namespace dc::cuda {

/// In one dispatch.
inline constexpr source::Triple most_groups{INT32_MAX, 65535, 65535};

inline Address address(runtime::MemoryRange range) { return std::bit_cast<Address>(range.memory) + range.offset_bytes; }

/// What the driver takes for one launch of a kernel.
struct Parameters {
  /// `bind` gives each pointer that is not a buffer. It may read `arguments`.
  void assign(const runtime::Request& request, const std::function<Address(source::Pointer::Kind)>& bind);

  source::LaunchWords words{};
  std::vector<std::uint64_t> arguments;
  std::vector<Address> addresses;
  std::vector<void*> list;  ///< Points into the rest.
};

}  // namespace dc::cuda
