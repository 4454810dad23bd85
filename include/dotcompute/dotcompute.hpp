// Kernels, buffers and devices. docs/kernels.md describes the language and docs/runtime.md the host side.
#pragma once

// IWYU pragma: begin_exports
#include "dotcompute/atomic.hpp"
#include "dotcompute/buffer.hpp"
#include "dotcompute/cache.hpp"
#include "dotcompute/detail/registry.hpp"
#include "dotcompute/device.hpp"
#include "dotcompute/error.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/graph.hpp"
#include "dotcompute/half.hpp"
#include "dotcompute/item.hpp"
#include "dotcompute/kernel.hpp"
#include "dotcompute/print.hpp"
#include "dotcompute/stream.hpp"
#include "dotcompute/value.hpp"
#include "dotcompute/view.hpp"
// IWYU pragma: end_exports
