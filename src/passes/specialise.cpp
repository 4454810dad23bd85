#include "passes/specialise.hpp"

#include <algorithm>
#include <cstring>

#include "dotcompute/detail/entry.hpp"
#include "ir/rewriter.hpp"
#include "passes/simplify.hpp"
#include "passes/unroll.hpp"

namespace dc::passes {
namespace {

using namespace ir;

class Specialiser : public Rewriter {
 public:
  Specialiser(const Function& fn, std::span<const std::uint32_t> fixed, const std::byte* arguments)
      : Rewriter(fn), fixed_(fixed), arguments_(arguments) {}

 private:
  Node* rewrite(const Node& node) override {
    std::uint64_t offset = node.immediate;
    if (node.op == Op::Load && source.roots[node.access.root].space == Space::Arguments &&
        node.operands[0]->is_constant()) {
      offset = (node.operands[0]->immediate * node.access.scale) + node.access.offset;
    } else if (node.op != Op::Argument) {
      return copy(node);
    }
    const auto first = std::ranges::lower_bound(fixed_, offset);
    const unsigned size = size_bytes(node.type);
    if (fixed_.end() - first < size || *first != offset || first[size - 1] != offset + size - 1) return copy(node);
    std::uint64_t bits = 0;
    std::memcpy(&bits, arguments_ + offset, size);
    return result.constant(node.type, bits);
  }

  std::span<const std::uint32_t> fixed_;
  const std::byte* arguments_;
};

}  // namespace

std::vector<std::uint32_t> bytes_to_fix(const Function& fn, std::span<const abi::Marked> marked) {
  using Handle = detail::Handle<std::byte>;
  std::vector<bool> is_read(fn.argument_bytes, std::ranges::count(fn.roots, Space::Arguments, &Root::space) != 0);
  const auto set = [&](std::uint64_t offset, std::uint64_t count, bool value) {
    std::fill_n(is_read.begin() + static_cast<std::ptrdiff_t>(offset), count, value);
  };
  walk(fn.body, [&](const Node* node) {
    if (node->op == Op::Argument) set(node->immediate, size_bytes(node->type), true);
  });
  for (const Root& root : fn.roots) {
    if (root.space != Space::Global) continue;
    set(root.argument_offset, offsetof(Handle, size), false);
    set(root.argument_offset + offsetof(Handle, storage), sizeof(Handle) - offsetof(Handle, storage), false);
  }
  std::vector<std::uint32_t> bytes;
  for (std::uint32_t byte = 0; byte < is_read.size(); ++byte) {
    const auto holds = [&](const abi::Marked& each) { return byte - each.offset < each.size_bytes; };
    if (is_read[byte] && std::ranges::any_of(marked, holds)) bytes.push_back(byte);
  }
  return bytes;
}

Function specialise(const Function& fn, std::span<const std::uint32_t> fixed, const std::byte* arguments) {
  const Function unrolled = unroll_fixed_loops(Specialiser(fn, fixed, arguments).run());
  // A loop that was written out may now index a marked array by constants.
  return simplify(Specialiser(unrolled, fixed, arguments).run());
}

}  // namespace dc::passes
