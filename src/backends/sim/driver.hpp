#pragma once

#include "runtime/backend.hpp"

namespace dc::sim {

extern const runtime::Driver driver;

}  // namespace dc::sim
