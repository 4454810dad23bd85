// A stencil loads a row at x - 1, x and x + 1. At most one of those vectors lies in a single line of the cache, and the
// others take twice as long. So the one nearest to x is loaded, and each other is its neighbour shifted by one element.
// Likewise a gather of `i` and one of `i + 1` become one of pairs, since a gather's time goes by its count of elements.
#include <llvm/Analysis/VectorUtils.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Node;
using ir::Op;

/// Each shift waits for the one before it.
constexpr std::int64_t farthest_neighbour = 3;

/// An index as some values plus a constant. Two that differ in only that may wrap, but not if both are in range.
struct Sum {
  std::vector<std::uint32_t> ids;
  std::int64_t constant = 0;

  void add(const Node* value, int depth) {
    if (value->is_constant()) {
      constant += static_cast<std::int32_t>(value->immediate);
    } else if (value->op == Op::Add && depth > 0) {
      for (const Node* operand : value->operands) add(operand, depth - 1);
    } else {
      ids.insert(std::ranges::upper_bound(ids, value->id), value->id);
    }
  }
};

bool is_plain_load(const ir::Function& fn, const Node& node) {
  return node.op == Op::Load && node.operands[0]->type == ir::Type::I32 && ir::size_bytes(node.type) >= 4 &&
         node.access.scale == ir::size_bytes(node.type) && fn.roots[node.access.root].space == ir::Space::Global;
}

}  // namespace

/// Finds the loads from one row in the stretch of straight code that starts with `first`.
Emitter::Row Emitter::row_of(const ir::Region& region, const Node& first) const {
  const auto sum_of = [](const Node& load) {
    Sum sum;
    return sum.add(load.operands[0], 4), sum;
  };
  const Sum own = sum_of(first);
  Row row{{}, own.constant};
  constexpr std::ptrdiff_t longest_search = 400;
  const auto start = std::ranges::find(region, &first);
  for (const Node* node : std::span(start, std::min(region.end() - start, longest_search))) {
    if (ir::is_pure(node->op) || (node->op == Op::Store && fn_.guarded && node->access.root != first.access.root))
      continue;
    if (ir::info(node->op).effects != ir::Effects::Read) break;
    if (!is_plain_load(fn_, *node) || node->access != first.access || node->type != first.type ||
        preloaded_.contains(node))
      continue;
    if (const Sum sum = sum_of(*node); sum.ids == own.ids) row.loads.emplace(sum.constant, node);
  }
  return row;
}

bool Emitter::load_with_neighbours(const ir::Region& region, const Node& load) {
  if (preloaded_.erase(&load) != 0) return true;
  if (v_.lanes == 1 || !v_.target.has_masks || !is_plain_load(fn_, load) || shapes_.is_uniform(&load)) return false;
  const Shape& index = shapes_[load.operands[0]];
  const bool is_line = index.kind == Shape::Linear && index.stride == 1 && index.certain && mask_ == nullptr;
  if (!is_line && (index.kind != Shape::Varying || ir::size_bytes(load.type) != 4)) return false;
  const Row row = row_of(region, load);
  const std::map<std::int64_t, Value*> vectors = is_line ? shift_along(row, load) : gather_pair(row, load);
  for (const auto& [offset, node] : row.loads) {
    if (!vectors.contains(offset)) continue;
    values_[node->id] = vectors.at(offset);
    if (node != &load) preloaded_.insert(node);
  }
  return !vectors.empty();
}

std::map<std::int64_t, Value*> Emitter::shift_along(const Row& row, const Node& load) {
  const std::int64_t least = row.loads.begin()->first;
  const std::int64_t most = row.loads.rbegin()->first;
  if (least == most || least < -farthest_neighbour || most > farthest_neighbour || least > 0 || most < 0) return {};
  Value* base = line(load.operands[0]).base;
  if (!shapes_[load.operands[0]].exact) base = v_.CreateSExt(v_.CreateTrunc(base, v_.getInt32Ty()), v_.getInt64Ty());
  const auto read = [&](llvm::Type* type, std::int64_t offset) {
    Value* place = address(load, v_.CreateAdd(base, v_.getInt64(offset - row.own_offset)));
    return tagged(v_.CreateAlignedLoad(type, place, llvm::Align(1)), load);
  };
  std::map<std::int64_t, Value*> vectors{{0, read(v_.vector_type(load.type), 0)}};
  const int lanes = static_cast<int>(v_.lanes);
  const auto join = [&](Value* low, Value* high, int first) {
    return v_.CreateShuffleVector(low, high, llvm::createSequentialMask(first, lanes, 0));
  };
  for (std::int64_t offset = -1; offset >= least; --offset)
    vectors[offset] = join(v_.splat(read(v_.scalar_type(load.type), offset)), vectors[offset + 1], lanes - 1);
  for (std::int64_t offset = 1; offset <= most; ++offset)
    vectors[offset] = join(vectors[offset - 1], v_.splat(read(v_.scalar_type(load.type), offset + lanes - 1)), 1);
  return vectors;
}

std::map<std::int64_t, Value*> Emitter::gather_pair(const Row& row, const Node& load) {
  const std::int64_t low = row.own_offset - (row.loads.contains(row.own_offset + 1) ? 0 : 1);
  if (!row.loads.contains(low) || !row.loads.contains(low + 1)) return {};
  llvm::Type* pairs = v_.vector_type(ir::Type::I64);
  Value* places =
      v_.CreateGEP(v_.getInt32Ty(), address(load, v_.getInt64(low - row.own_offset)), vector(load.operands[0]));
  Value* both = v_.CreateBitCast(tagged(v_.CreateMaskedGather(pairs, places, llvm::Align(1), v_.to_bools(mask_),
                                                              llvm::Constant::getNullValue(pairs)),
                                        load),
                                 llvm::FixedVectorType::get(v_.scalar_type(load.type), 2 * v_.lanes));
  const auto half = [&](int which) { return v_.shuffle(both, v_.lanes, [&](int lane) { return (2 * lane) + which; }); };
  return {{low, half(0)}, {low + 1, half(1)}};
}

}  // namespace dc::simd
