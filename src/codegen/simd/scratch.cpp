#include "codegen/simd/scratch.hpp"

namespace dc::simd {
namespace {

using namespace ir;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

std::uint64_t common_word_bytes(const Function& fn, std::uint32_t root) {
  std::uint64_t bytes = 0;
  const bool mixed = contains(fn.body, [&](const Node* node) {
    if (!accesses_memory(node->op) || node->access.root != root) return false;
    const std::uint64_t size = size_bytes(accessed_type(*node));
    if (bytes == 0) bytes = size;
    return size != bytes || (node->access.scale | node->access.offset) % size != 0;
  });
  return mixed ? 0 : bytes;
}

}  // namespace

Scratch::Scratch(const Function& fn, unsigned lanes) : slots_(fn.roots.size()) {
  for (std::uint32_t i = 0; i < fn.roots.size(); ++i) {
    const Root& root = fn.roots[i];
    if (root.space == Space::Private) {
      slots_[i] = {frame_bytes_, lanes == 1 ? 0 : common_word_bytes(fn, i), round_up(root.element_bytes, 8)};
      const std::uint64_t bytes =
          slots_[i].word_bytes != 0 ? round_up(root.element_bytes, slots_[i].word_bytes) : slots_[i].lane_bytes;
      frame_bytes_ += round_up(bytes * lanes, lanes == 1 ? 8 : alignment);
    } else if (root.space == Space::Group && root.sizing == abi::Sizing::fixed) {
      slots_[i].offset = fixed_roots_bytes_;
      fixed_roots_bytes_ += round_up(root.element_bytes, alignment);
    } else if (root.space == Space::Group) {
      bytes_ += alignment;
      if (root.sizing == abi::Sizing::per_item) bytes_per_item_ += root.element_bytes;
    }
  }
  bytes_ += fixed_roots_bytes_;
  if (fn.kind == Kind::Grid) {
    bytes_per_item_ += round_up(frame_bytes_, lanes) / lanes;
  } else {
    bytes_ += frame_bytes_;
  }
}

}  // namespace dc::simd
