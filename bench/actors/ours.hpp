#pragma once

#include <dotcompute/device.hpp>

#include "actors/shapes.hpp"

namespace bench::actors {

/// With the default options: ordering, rollback and telemetry are all on.
std::unique_ptr<Cast> our_cast(const dc::Device& device, const Load& load);

/// Launches a kernel for each message. It waits for each one whose result decides the next.
std::unique_ptr<Cast> launching_cast(const dc::Device& device, const Load& load);

}  // namespace bench::actors
