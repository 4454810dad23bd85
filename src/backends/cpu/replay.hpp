#pragma once

#include "runtime/replay.hpp"

namespace dc::cpu {

/// Makes each batch one job: its tiny stages one after another on one thread, or its bands on all of them.
std::unique_ptr<runtime::Replayer> create_replayer(abi::Isa isa);

}  // namespace dc::cpu
