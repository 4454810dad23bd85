// Inline PTX, named barriers and matrix products.
#include <fmt/core.h>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"
#include "ir/fragments.hpp"
#include "passes/named_barriers.hpp"

namespace dc::compiler {
namespace {

using ir::Op;
using ir::Type;

Type register_type(char constraint) {
  switch (constraint) {
    case 'h': return Type::I16;
    case 'r': return Type::I32;
    case 'f': return Type::F32;
    case 'd': return Type::F64;
    default: return Type::I64;
  }
}

Type same_width_integer(Type type) { return ir::integer_type(ir::bit_width(type)); }

}  // namespace

/// The parts of its token are the outputs.
Parts Importer::ptx(const llvm::CallInst& call) {
  std::vector<Node*> inputs;
  for (const char constraint : string_argument(call, 2)) {
    const Type type = register_type(constraint);
    inputs.push_back(
        b_.bitcast(b_.resize(scalar(call.getArgOperand(3 + inputs.size())), same_width_integer(type)), type));
  }
  Node* node = b_.emit({.op = Op::Ptx, .text = string_argument(call, 0)}, std::move(inputs));
  for (const char constraint : string_argument(call, 1)) result_.add_result(node, register_type(constraint));
  return {node->results.begin(), node->results.end()};
}

Parts Importer::ptx_output(const llvm::CallInst& call) {
  Node* output = parts(call.getArgOperand(0))[constant_argument(call, 1)];
  return {b_.resize(b_.bitcast(output, same_width_integer(output->type)), Type::I64, Op::ZExt)};
}

void Importer::named_barrier(const llvm::CallInst& call) {
  Node* id = scalar(call.getArgOperand(0));
  Node* items = scalar(call.getArgOperand(1));
  ir::walk(result_.body, [&](const Node* other) {
    if (!ir::is_named_barrier(other->op) || other->operands[0] != id || other->operands[1] == items) return;
    refuse(call, fmt::format("uses named barrier {} for {} items and for {}; give each count an id of its own",
                             id->immediate, other->operands[1]->immediate, items->immediate));
  });
  const std::uint64_t first =
      site(abi::SiteKind::failure, passes::deadlock_reason(constant_argument(call, 0), constant_argument(call, 1)));
  site(abi::SiteKind::failure,
       fmt::format("named barrier {} splits a subgroup in a kernel that has subgroup calls; call it from whole warps "
                   "of 32 items, and count whole warps",
                   id->immediate));
  b_.emit(constant_argument(call, 2) != 0 ? Op::BarrierSync : Op::BarrierArrive, Type::Void,
          {id, items, b_.boolean((kernel_.flags & abi::unchecked) == 0)}, first);
}

Parts Importer::mma(const llvm::CallInst& call) {
  const Op op = constant_argument(call, 0) != 0 ? Op::MmaBF16 : Op::MmaF16;
  std::vector<Node*> operands;
  for (int i = 1; i <= ir::info(op).operands; ++i) operands.push_back(scalar(call.getArgOperand(i)));
  Node* node = b_.emit(op, Type::Void, std::move(operands), site(abi::SiteKind::failure, ir::partial_warp_reason));
  for (const Piece& piece : pieces(call.getType())) result_.add_result(node, piece.type);
  return {node->results.begin(), node->results.end()};
}

}  // namespace dc::compiler
