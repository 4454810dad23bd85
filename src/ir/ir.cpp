#include "ir/ir.hpp"

#include <algorithm>
#include <array>

namespace dc::ir {
namespace {

struct TypeInfo {
  std::string_view name;
  unsigned bits;
};

constexpr std::array<TypeInfo, 10> types{{{"void", 0},
                                          {"bool", 1},
                                          {"i8", 8},
                                          {"i16", 16},
                                          {"i32", 32},
                                          {"i64", 64},
                                          {"f16", 16},
                                          {"bf16", 16},
                                          {"f32", 32},
                                          {"f64", 64}}};

constexpr std::array ops{
#define OP(name, text, operands, signature, effects) \
  OpInfo{Op::name, text, operands, Signature::signature, Effects::effects},
#include "ir/ops.def"
};

}  // namespace

unsigned bit_width(Type type) { return types[static_cast<std::size_t>(type)].bits; }

std::string_view name(Type type) { return types[static_cast<std::size_t>(type)].name; }

Type integer_type(unsigned bits) {
  if (bits <= 8) return Type::I8;
  if (bits <= 16) return Type::I16;
  return bits <= 32 ? Type::I32 : Type::I64;
}

std::uint64_t truncate(std::uint64_t bits, Type type) {
  const unsigned width = bit_width(type);
  return width == 64 ? bits : bits & ((std::uint64_t{1} << width) - 1);
}

std::int64_t sign_extend(std::uint64_t bits, Type type) {
  const unsigned spare = (64 - bit_width(type)) % 64;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

std::span<const OpInfo> all_ops() { return ops; }

bool is_commutative(Op op) {
  using enum Op;
  return op == Add || op == Mul || op == UMulHigh || op == And || op == Or || op == Xor || op == SMin || op == SMax ||
         op == UMin || op == UMax || op == Eq || op == Ne;
}

bool is_cheap(Op op) {
  return is_pure(op) && !is_division(op) && op != Op::FDiv && op != Op::Sqrt && info(op).signature != Signature::Math;
}

Op negated(Op comparison) {
  switch (comparison) {
    case Op::Eq: return Op::Ne;
    case Op::Ne: return Op::Eq;
    case Op::SLt: return Op::SLe;
    case Op::SLe: return Op::SLt;
    case Op::ULt: return Op::ULe;
    default: return Op::ULt;
  }
}

bool Node::is_constant(std::int64_t value) const {
  return is_constant() && immediate == truncate(static_cast<std::uint64_t>(value), type);
}

Node* Function::create(Attributes attributes, std::vector<Node*> operands) {
  Node& node = nodes_.emplace_back();
  static_cast<Attributes&>(node) = std::move(attributes);
  node.id = static_cast<std::uint32_t>(nodes_.size() - 1);
  node.operands = std::move(operands);
  return &node;
}

Node* Function::constant(Type type, std::uint64_t bits) {
  bits = truncate(bits, type);
  Node*& node = constants_[{type, bits}];
  if (node == nullptr) node = create({.op = Op::Constant, .type = type, .immediate = bits});
  return node;
}

Node* Function::add_param(Node* loop, Type type) {
  std::vector<Node*>& list = loop != nullptr ? loop->params : params;
  Node* param = create({.op = Op::Param, .type = type, .immediate = list.size()});
  param->target = loop;
  return list.emplace_back(param);
}

Node* Function::add_result(Node* owner, Type type) {
  Node* result = create({.op = Op::Result, .type = type, .immediate = owner->results.size()});
  result->target = owner;
  return owner->results.emplace_back(result);
}

std::uint32_t Function::add_root(Root root) {
  roots.push_back(std::move(root));
  return static_cast<std::uint32_t>(roots.size() - 1);
}

std::vector<std::uint32_t> count_uses(const Function& fn) {
  std::vector<std::uint32_t> uses(fn.node_count());
  walk(fn.body, [&](const Node* node) {
    for (const Node* operand : node->operands) ++uses[operand->id];
  });
  return uses;
}

bool is_read(const Function& fn, std::uint32_t root) {
  return contains(fn.body, [&](const Node* node) {
    return accesses_memory(node->op) && node->op != Op::Store && node->access.root == root;
  });
}

bool is_written(const Function& fn, std::uint32_t root) {
  return contains(fn.body, [&](const Node* node) { return writes_memory(node->op) && node->access.root == root; });
}

std::uint64_t flags_of(const Function& fn) {
  std::uint64_t flags = 0;
  if (fn.kind == Kind::Grid) flags |= abi::grid_kernel;
  if (fn.fast_math) flags |= abi::fast_math;
  const auto is_f64 = [](const Node* node) { return node->type == Type::F64; };
  walk(fn.body, [&](const Node* node) {
    if (node->op == Op::Print) flags |= abi::prints;
    if (node->op == Op::GridBarrier) flags |= abi::cooperative;
    if (is_f64(node) || std::ranges::any_of(node->operands, is_f64)) flags |= abi::uses_f64;
  });
  return flags;
}

std::uint64_t bytes_in(const Function& fn, Space space, abi::Sizing sizing) {
  std::uint64_t bytes = 0;
  for (const Root& root : fn.roots) {
    if (root.space != space || root.sizing != sizing) continue;
    if (sizing == abi::Sizing::fixed) bytes = (bytes + root.alignment - 1) / root.alignment * root.alignment;
    bytes += root.element_bytes;
  }
  return bytes;
}

Type accessed_type(const Node& node) {
  if (node.op == Op::LoadWide) return node.results.front()->type;
  return node.type != Type::Void ? node.type : node.operands[1]->type;
}

std::size_t accessed_count(const Node& node) {
  if (node.op == Op::LoadWide) return node.results.size();
  return node.op == Op::Store ? node.operands.size() - 1 : 1;
}

}  // namespace dc::ir
