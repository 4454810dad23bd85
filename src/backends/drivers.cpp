#include <array>

#include "backends/cpu/driver.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/interpreter/driver.hpp"
#include "backends/opencl/driver.hpp"
#include "backends/sim/driver.hpp"
#include "runtime/backend.hpp"

std::span<const dc::runtime::Driver> dc::runtime::drivers() {
  static const std::array all{
      cuda::driver, opencl::driver, cpu::driver, sim::driver, interpreter::driver,
  };
  return all;
}
