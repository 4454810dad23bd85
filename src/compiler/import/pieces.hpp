// The IR has only scalars, so an LLVM value becomes a list of them: fields, vector lanes, or limbs of a wide integer.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <optional>

#include "ir/builder.hpp"

namespace llvm {
class DataLayout;
class Type;
}  // namespace llvm

namespace dc::compiler {

/// One scalar of a value, and the bits of the value that it holds. An integer of an odd width has zeros above them.
struct Piece {
  ir::Type type;
  int offset;
  int bits;
};

using Pieces = llvm::SmallVector<Piece, 2>;
using Parts = llvm::SmallVector<ir::Node*, 2>;

/// Nothing if the type holds something that the IR lacks, such as `long double`. A pointer is an i64.
std::optional<Pieces> pieces_of(llvm::Type* type, const llvm::DataLayout& layout);

/// Cuts the bits of a value into other pieces, after shifting them right by `shift`, or left if that is negative. Bits
/// that the value lacks are zero. This is every bit cast, truncation, odd-sized access and wide shift.
Parts recut(ir::Builder& b, const Parts& parts, const Pieces& from, const Pieces& to, int shift = 0);

/// Clears the bits of `value` from `bits` up.
ir::Node* keep_low(ir::Builder& b, ir::Node* value, int bits);

/// Fills them with the sign.
ir::Node* extend_sign(ir::Builder& b, ir::Node* value, int bits);

}  // namespace dc::compiler
