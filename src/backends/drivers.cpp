#include <array>

#include "backends/cpu/driver.hpp"
#include "backends/sim/driver.hpp"
#include "runtime/backend.hpp"

std::span<const dc::runtime::Driver> dc::runtime::drivers() {
  static const std::array all{
      cpu::driver,
      sim::driver,
  };
  return all;
}
