#include "compiler/import/pieces.hpp"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DerivedTypes.h>

namespace dc::compiler {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

bool add_pieces(llvm::Type* type, int offset, const llvm::DataLayout& layout, Pieces& pieces) {
  const auto add = [&](Type scalar) {
    pieces.push_back({scalar, offset, static_cast<int>(ir::bit_width(scalar))});
    return true;
  };
  const auto add_elements = [&](llvm::Type* element, std::uint64_t count, std::uint64_t stride) {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (!add_pieces(element, offset + static_cast<int>(i * stride), layout, pieces)) return false;
    }
    return true;
  };
  switch (type->getTypeID()) {
    case llvm::Type::VoidTyID: return true;
    case llvm::Type::HalfTyID: return add(Type::F16);
    case llvm::Type::BFloatTyID: return add(Type::BF16);
    case llvm::Type::FloatTyID: return add(Type::F32);
    case llvm::Type::DoubleTyID: return add(Type::F64);
    case llvm::Type::PointerTyID: return add(Type::I64);
    case llvm::Type::IntegerTyID: {
      const int width = static_cast<int>(type->getIntegerBitWidth());
      if (width == 1) return add(Type::Bool);
      for (int done = 0; done < width; done += 64) {
        pieces.push_back({ir::integer_type(width), offset + done, std::min(width - done, 64)});
      }
      return true;
    }
    case llvm::Type::FixedVectorTyID:
      return add_elements(type->getScalarType(), llvm::cast<llvm::FixedVectorType>(type)->getNumElements(),
                          layout.getTypeSizeInBits(type->getScalarType()));
    case llvm::Type::ArrayTyID:
      return add_elements(type->getArrayElementType(), type->getArrayNumElements(),
                          layout.getTypeAllocSizeInBits(type->getArrayElementType()));
    case llvm::Type::StructTyID: {
      const llvm::StructLayout* fields = layout.getStructLayout(llvm::cast<llvm::StructType>(type));
      for (unsigned i = 0; i < type->getStructNumElements(); ++i) {
        const int at = offset + static_cast<int>(fields->getElementOffsetInBits(i));
        if (!add_pieces(type->getStructElementType(i), at, layout, pieces)) return false;
      }
      return true;
    }
    default: return false;
  }
}

Node* as_integer(ir::Builder& b, Node* value) {
  if (value->type == Type::Bool) return b.emit(Op::ZExt, Type::I8, {value});
  return b.bitcast(value, ir::integer_type(ir::bit_width(value->type)));
}

}  // namespace

std::optional<Pieces> pieces_of(llvm::Type* type, const llvm::DataLayout& layout) {
  Pieces pieces;
  return add_pieces(type, 0, layout, pieces) ? std::optional(pieces) : std::nullopt;
}

Node* keep_low(ir::Builder& b, Node* value, int bits) {
  if (bits >= static_cast<int>(ir::bit_width(value->type))) return value;
  return b.with(Op::And, value, static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1));
}

Node* extend_sign(ir::Builder& b, Node* value, int bits) {
  const int spare = static_cast<int>(ir::bit_width(value->type)) - bits;
  return spare == 0 ? value : b.with(Op::AShr, b.with(Op::Shl, value, spare), spare);
}

Parts recut(ir::Builder& b, const Parts& parts, const Pieces& from, const Pieces& to, int shift) {
  Parts result;
  for (const Piece& wanted : to) {
    const Type container = ir::integer_type(ir::bit_width(wanted.type));
    Node* bits = b.integer(container, 0);
    for (std::size_t i = 0; i < from.size(); ++i) {
      const int ahead = from[i].offset - (wanted.offset + shift);
      if (ahead >= wanted.bits || ahead + from[i].bits <= 0) continue;
      Node* part = b.with(Op::LShr, as_integer(b, parts[i]), std::max(-ahead, 0));
      bits = b.either(bits, b.with(Op::Shl, b.resize(part, container, Op::ZExt), std::max(ahead, 0)));
    }
    bits = keep_low(b, bits, wanted.bits);
    result.push_back(wanted.type == Type::Bool ? b.with(Op::Ne, bits, 0) : b.bitcast(bits, wanted.type));
  }
  return result;
}

}  // namespace dc::compiler
