#pragma once

#include "runtime/backend.hpp"

namespace dc::opencl {

extern const runtime::Driver driver;

}  // namespace dc::opencl
