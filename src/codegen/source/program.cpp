#include "codegen/source/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/source/for_each.hpp"
#include "codegen/source/lowering.hpp"
#include "codegen/source/printer.hpp"
#include "ir/verify.hpp"
#include "passes/combine_accesses.hpp"
#include "passes/combine_atomics.hpp"
#include "passes/converge.hpp"
#include "passes/defer_checks.hpp"
#include "passes/gather_jumps.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/lower_faults.hpp"
#include "passes/simplify.hpp"

namespace dc::source {
namespace {

using namespace ir;

using passes::combine_accesses;
using passes::simplify;

void check_support(const Function& fn, const Target& target) {
  const auto is_double = [](const Node* value) { return value->type == Type::F64; };
  walk(fn.body, [&](const Node* node) {
    if (node->op == Op::Clock && !has_op(target, Op::Clock, Type::I64)) {
      throw Unsupported(fmt::format("reads the clock at line {}, which this device lacks; time it with events instead",
                                    node->location.line));
    }
    if (target.f64 || !(is_double(node) || std::ranges::any_of(node->operands, is_double))) return;
    throw Unsupported(fmt::format("uses double at line {}, which this device lacks; use float or another device",
                                  node->location.line));
  });
  std::size_t table_bytes = 0;
  for (const Root& root : fn.roots) table_bytes += root.data.size();
  if (table_bytes > target.table_bytes) {
    throw Unsupported(fmt::format("has {} bytes of constant tables, but this device holds {}; put them in a buffer",
                                  table_bytes, target.table_bytes));
  }
}

/// Takes a grid kernel in which every item reaches every meeting.
Function finish(Function fn, const Target& target) {
  fn = lower_lanes(passes::combine_atomics(fn), target);
  fn = lower_collectives(fn, target);
  fn = simplify(fn);
  fn = lower_accesses(fn);
  if (has_op(target, Op::ByteDot, Type::I32)) fn = use_byte_dots(fn);
  fn = lower_arithmetic(fn, target);
  return passes::remove_dead_code(fn);
}

Interface find_interface(const Function& fn, const Target& target) {
  Interface interface;
  const std::vector<bool> used = used_roots(fn);
  std::uint64_t bytes = 0;
  walk(fn.body, [&](const Node* node) {
    if (node->op == Op::Argument) bytes = std::max(bytes, node->immediate + size_bytes(node->type));
  });
  for (std::uint32_t i = 0; i < fn.roots.size(); ++i) {
    const Root& root = fn.roots[i];
    if (used[i] && root.space == Space::Arguments) bytes = fn.argument_bytes;
    if (!used[i] || root.space != Space::Global) continue;
    interface.pointers.push_back({Pointer::buffer, i});
    bytes = std::max(bytes, root.argument_offset + 8);  // Lowering may ask how it is aligned.
  }
  interface.argument_bytes = (bytes + 7) / 8 * 8;
  const auto has = [&](Op op) { return contains(fn.body, [&](const Node* node) { return node->op == op; }); };
  if (has(Op::Report)) interface.pointers.insert(interface.pointers.end(), {{Pointer::claim}, {Pointer::fault}});
  if (has(Op::Print)) interface.pointers.push_back({Pointer::log});
  if (has(Op::GridBarrier) && has_op(target, Op::GridBarrier, Type::Void))
    interface.pointers.push_back({Pointer::meeting});

  // There is room left for a pointer to the arguments and one to group memory.
  const std::size_t pointer_bytes = target.dialect->passes_offsets ? 16 : 8;
  const std::size_t most = ((target.parameter_bytes - sizeof(LaunchWords)) / pointer_bytes) - 2;
  if (interface.pointers.size() > most) {
    throw Unsupported(fmt::format("needs {} pointers for its buffers, but this device takes {}; merge some buffers",
                                  interface.pointers.size(), most));
  }
  if (interface.argument_bytes > (most - interface.pointers.size()) * pointer_bytes) {
    interface.pointers.push_back({Pointer::arguments});
  }
  return interface;
}

GroupMemory lay_out_group_memory(const Function& fn) {
  GroupMemory layout;
  const std::vector<bool> used = used_roots(fn);
  for (const abi::Sizing sizing : {abi::Sizing::fixed, abi::Sizing::per_item, abi::Sizing::launch}) {
    for (std::uint32_t i = 0; i < fn.roots.size(); ++i) {
      const Root& root = fn.roots[i];
      if (!used[i] || root.space != Space::Group || root.sizing != sizing) continue;
      layout.arrays.push_back({i, layout.size});
      if (sizing == abi::Sizing::fixed) layout.size.fixed_bytes += padded(root.element_bytes);
      if (sizing == abi::Sizing::per_item) layout.size.bytes_per_item += root.element_bytes;
    }
  }
  return layout;
}

}  // namespace

bool Interface::has(Pointer::Kind kind) const {
  return std::ranges::find(pointers, kind, &Pointer::kind) != pointers.end();
}

Lowered lower(const Function& portable, const Target& target) {
  const Function kernel = lower_low_level(portable, target);
  check_support(kernel, target);
  const Function fn =
      passes::lower_faults(combine_accesses(lower_lanes(passes::defer_checks(passes::version_loops(kernel)), target)));
  Program program{.kernel_name = fn.name,
                  .source = {},
                  .kind = fn.kind,
                  .fast_math = fn.fast_math,
                  .entries = {{"dc_kernel_" + identifier(fn.name)}},
                  .interface = find_interface(fn, target),
                  .group_memory = {},
                  .used_axes = passes::used_axes(fn),
                  .subgroup_size = target.subgroup_size,
                  .choices = fn.choices};
  std::vector<Function> bodies;
  if (fn.kind == Kind::Grid) {
    bodies.push_back(finish(passes::converge(fn, passes::Convergence::Threads), target));
  } else {
    bodies.push_back(finish(assign_items(fn), target));
    const Function straight = passes::gather_jumps(passes::lower_faults(kernel), passes::Convergence::Threads);
    if (std::optional<Coarsened> wide = coarsen(straight, target.subgroup_size)) {
      bodies.push_back(finish(std::move(wide->fn), target));
      program.entries.push_back({program.entries[0].name + "_wide", wide->items_per_thread});
    }
  }
  program.group_memory = lay_out_group_memory(bodies[0]);
  return {std::move(program), std::move(bodies)};
}

Program generate(const Function& kernel, const Target& target) {
  auto [program, bodies] = lower(kernel, target);
  for (Function& body : bodies) {
    body = lower_atomics(body, target);
    verify(body);
  }
  program.source = print_program(program, bodies, target);
  return std::move(program);
}

}  // namespace dc::source
