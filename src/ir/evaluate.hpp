#pragma once

#include "ir/ir.hpp"

namespace dc::ir {

/// Defines the pure ops that have operands, for the interpreter and for folding. Values are bits, as `truncate` leaves
/// them. `type` is the result's, and `operand_type` the first operand's.
std::uint64_t evaluate(Op op, Type type, Type operand_type, std::span<const std::uint64_t> operands);

}  // namespace dc::ir
