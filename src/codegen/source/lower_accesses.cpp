#include <algorithm>
#include <bit>

#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"

namespace dc::source {
namespace {

using namespace ir;

/// A part of an access that a device can do at once.
struct Piece {
  std::uint64_t at;
  std::uint64_t bytes;
  Type type;
};

std::vector<Piece> cut(Type type, std::size_t count, std::uint64_t alignment) {
  const std::uint64_t size = size_bytes(type);
  std::vector<Piece> pieces;
  for (std::uint64_t at = 0; at < size * count; at += pieces.back().bytes) {
    const std::uint64_t bytes = std::min({alignment, widest_access_bytes, std::bit_floor((size * count) - at)});
    const bool whole = bytes == size || (bytes > size && size >= 4);
    pieces.push_back({at, bytes, whole ? type : integer_type(8 * std::min<unsigned>(bytes, 4))});
  }
  return pieces;
}

class AccessLowering : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::Argument) return argument(node);
    if (node.op == Op::Prefetch) return nullptr;  // A GPU hides latency with other threads.
    if (!accesses_memory(node.op) || is_atomic(node.op)) return copy(node);
    const Type type = accessed_type(node);
    // The argument block is passed as words.
    const std::uint64_t most = source.roots[node.access.root].space == Space::Arguments ? 8 : widest_access_bytes;
    const std::vector<Piece> pieces = cut(type, accessed_count(node), std::min(node.access.alignment, most));
    if (node.op == Op::Store) {
      store(node, pieces);
      return nullptr;
    }
    const std::vector<Node*> loaded = load(node, pieces);
    if (node.op == Op::Load) return take(loaded, 0, type);
    for (const Node* value : node.results) map(value, take(loaded, value->immediate * size_bytes(type), type));
    return nullptr;
  }

  /// A field of a packed struct.
  Node* argument(const Node& node) {
    if (node.immediate % size_bytes(node.type) == 0) return copy(node);
    std::vector<Node*> bytes(size_bytes(node.type));
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = b.emit(Op::Argument, Type::I8, {}, node.immediate + i);
    return take(bytes, 0, node.type);
  }

  static Attributes part_of(const Node& node, const Piece& piece, Op op, Type type) {
    Attributes part{.op = op, .type = type, .access = node.access, .name = node.name};
    part.access.offset += piece.at;
    part.access.alignment = piece.bytes;
    return part;
  }

  std::vector<Node*> load(const Node& node, const std::vector<Piece>& pieces) {
    std::vector<Node*> loaded;
    for (const Piece& piece : pieces) {
      const std::size_t count = piece.bytes / size_bytes(piece.type);
      if (count == 1) {
        loaded.push_back(b.emit(part_of(node, piece, Op::Load, piece.type), mapped(node.operands)));
        continue;
      }
      Node* wide = b.emit(part_of(node, piece, Op::LoadWide, Type::Void), mapped(node.operands));
      while (wide->results.size() < count) loaded.push_back(result.add_result(wide, piece.type));
    }
    return loaded;
  }

  void store(const Node& node, const std::vector<Piece>& pieces) {
    const std::vector<Node*> old = mapped(node.operands);
    for (const Piece& piece : pieces) {
      std::vector<Node*> operands{old[0]};
      for (std::uint64_t at = 0; at < piece.bytes; at += size_bytes(piece.type)) {
        operands.push_back(take(std::span(old).subspan(1), piece.at + at, piece.type));
      }
      b.emit(part_of(node, piece, Op::Store, Type::Void), std::move(operands));
    }
  }

  /// The value at byte `at` of `values`, as they would lie in memory.
  Node* take(std::span<Node* const> values, std::uint64_t at, Type type) {
    const Type word = integer_type(bit_width(type));
    Node* bits = b.integer(word, 0);
    auto start = -8 * static_cast<std::int64_t>(at);
    for (Node* value : values) {
      const std::int64_t shift = std::exchange(start, start + bit_width(value->type));
      if (start <= 0 || shift >= bit_width(type)) continue;
      if (shift == 0 && value->type == type) return value;
      Node* part =
          b.with(Op::LShr, b.bitcast(value, integer_type(bit_width(value->type))), std::max<std::int64_t>(-shift, 0));
      bits = b.either(bits, b.with(Op::Shl, b.resize(part, word, Op::ZExt), std::max<std::int64_t>(shift, 0)));
    }
    return b.bitcast(bits, type);
  }
};

}  // namespace

Function lower_accesses(const Function& fn) { return AccessLowering(fn).run(); }

}  // namespace dc::source
