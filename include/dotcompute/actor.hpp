// Actors that live on a device. docs/actors.md is the manual.
#pragma once

// IWYU pragma: begin_exports
#include "dotcompute/actor/actors.hpp"
#include "dotcompute/actor/context.hpp"
#include "dotcompute/actor/dead_letter.hpp"
#include "dotcompute/actor/future.hpp"
#include "dotcompute/actor/inbox.hpp"
#include "dotcompute/actor/messages.hpp"
#include "dotcompute/actor/options.hpp"
#include "dotcompute/actor/supervisor.hpp"
#include "dotcompute/actor/system.hpp"
#include "dotcompute/actor/telemetry.hpp"
#include "dotcompute/actor/topic.hpp"
#include "dotcompute/dotcompute.hpp"
#include "dotcompute/timespan.hpp"
// IWYU pragma: end_exports
