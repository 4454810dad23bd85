#pragma once

#include <span>
#include <string_view>

#include "ir/ir.hpp"

namespace dc::passes {

/// A pass that keeps what a kernel computes, whatever the launch.
struct NamedPass {
  std::string_view name;
  ir::Function (*run)(const ir::Function& fn);
  bool needs_grid = false;
};

/// What `dc-opt` can run, and what the property tests hold to the interpreter.
std::span<const NamedPass> all_passes();

}  // namespace dc::passes
