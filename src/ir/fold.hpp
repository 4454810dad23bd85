#pragma once

#include "ir/builder.hpp"

namespace dc::ir {

/// Returns a simpler value that equals the pure `node` on these operands, or null. It may reorder the operands.
Node* fold(Builder& b, const Attributes& node, std::vector<Node*>& operands);

}  // namespace dc::ir
