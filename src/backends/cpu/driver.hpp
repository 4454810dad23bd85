#pragma once

#include "runtime/backend.hpp"

namespace dc::cpu {

extern const runtime::Driver driver;

}  // namespace dc::cpu
