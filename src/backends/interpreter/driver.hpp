#pragma once

#include "runtime/backend.hpp"

namespace dc::interpreter {

extern const runtime::Driver driver;

}  // namespace dc::interpreter
