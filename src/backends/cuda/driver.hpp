#pragma once

#include "runtime/backend.hpp"

namespace dc::cuda {

extern const runtime::Driver driver;

}  // namespace dc::cuda
