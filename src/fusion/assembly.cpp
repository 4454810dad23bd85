#include "fusion/assembly.hpp"

#include <algorithm>
#include <cstring>

#include "passes/simplify.hpp"

namespace dc::fusion {
namespace {

using namespace ir;

constexpr std::int64_t largest_constant = 16;
constexpr std::size_t block_alignment = 256;

template <class T>
std::uint32_t find_or_add(std::vector<T>& table, const T& value) {
  const auto found = std::ranges::find(table, value) - table.begin();
  if (found == std::ssize(table)) table.push_back(value);
  return static_cast<std::uint32_t>(found);
}

}  // namespace

Assembly::Assembly(const Kernel& model, std::span<const Kernel* const> parts)
    : fn_({.name = model.code->name,
           .kind = model.code->kind,
           .guarded = true,
           .rebuilt = true,
           .choices = {.lanes = model.code->choices.lanes},
           .roots = {},
           .sites = {},
           .files = {}}),
      launch_{nullptr, {}, {}, model.extent, model.group_size, model.shared_bytes} {
  for (const Kernel* part : parts) {
    for (const Touch& touch : part->touches()) {
      const Binding& binding = part->bindings[touch.root()];
      const std::uint32_t number = roots_[{part, touch.root()}] = find_or_add(launch_.bindings, binding);
      if (number != fn_.roots.size()) continue;
      Root root = part->code->roots[touch.root()];
      const std::array<std::uint64_t, 2> handle{abi::virtual_address(number, binding.range.begin),
                                                binding.range.size() / root.element_bytes};
      root.argument_offset = append(handle.data(), sizeof handle, sizeof handle[0]);
      fn_.add_root(std::move(root));
    }
  }
}

std::uint64_t Assembly::append(const void* bytes, std::size_t size_bytes, std::size_t alignment) {
  const std::size_t offset = (launch_.arguments.size() + alignment - 1) / alignment * alignment;
  launch_.arguments.resize(offset + size_bytes);
  std::memcpy(&launch_.arguments[offset], bytes, size_bytes);
  return offset;
}

Node* Assembly::parameter(Type type, std::uint64_t bits) {
  return b_.emit(Op::Argument, type, {}, append(&bits, size_bytes(type), size_bytes(type)));
}

Node* Assembly::number(std::int64_t value) {
  if (std::abs(value) <= largest_constant) return b_.i32(value);
  if (!numbers_.contains(value)) numbers_[value] = append(&value, sizeof(std::int32_t), sizeof(std::int32_t));
  return b_.emit(Op::Argument, Type::I32, {}, numbers_[value]);
}

std::uint32_t Assembly::buffer_root(const Kernel& part, std::uint32_t root) const { return roots_.at({&part, root}); }

/// A part keeps its own virtual addresses, since its code may tell its roots apart by them.
Node* Assembly::argument(const Kernel& part, const Node& node) {
  const auto [entry, is_new] = arguments_.try_emplace({&part, node.immediate, node.type});
  if (is_new) entry->second = append(&part.arguments[node.immediate], size_bytes(node.type), size_bytes(node.type));
  return b_.emit({.op = Op::Argument, .type = node.type, .immediate = entry->second, .name = node.name});
}

Location Assembly::location(const Kernel& part, Location location) {
  if (location.line != 0) location.file = find_or_add(fn_.files, part.code->files[location.file]);
  return location;
}

Access Assembly::access(const Kernel& part, Access access) {
  const Root& root = part.code->roots[access.root];
  if (root.space == Space::Arguments) {
    if (!blocks_.contains(&part))
      blocks_[&part] = append(part.arguments.data(), part.arguments.size(), std::min(root.alignment, block_alignment));
    if (!arguments_root_) arguments_root_ = fn_.add_root(root);
    Root& own = fn_.roots[*arguments_root_];
    own.alignment = std::max(own.alignment, root.alignment);
    access.offset += blocks_[&part];
    access.root = *arguments_root_;
    return access;
  }
  if (!roots_.contains({&part, access.root})) roots_[{&part, access.root}] = fn_.add_root(root);
  access.root = roots_[{&part, access.root}];
  return access;
}

Attributes Assembly::attributes(const Kernel& part, const Node& node) {
  Attributes attributes = node.attributes();
  attributes.location = location(part, node.location);
  if (accesses_memory(node.op)) attributes.access = access(part, node.access);
  if (info(node.op).effects == Effects::Fault || node.op == Op::Fail) {
    Site site = part.code->sites[node.immediate];
    site.location = location(part, site.location);
    attributes.immediate = find_or_add(fn_.sites, site);
  }
  return attributes;
}

SharedKernel Assembly::finish() {
  b_.emit(Op::Return, Type::Void);
  fn_.argument_bytes = launch_.arguments.size();
  if (arguments_root_) fn_.roots[*arguments_root_].element_bytes = fn_.argument_bytes;
  launch_.code = std::make_shared<const Function>(passes::simplify(fn_));
  return std::make_shared<const Kernel>(std::move(launch_));
}

}  // namespace dc::fusion
