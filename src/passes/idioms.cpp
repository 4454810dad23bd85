#include "passes/idioms.hpp"

#include <array>

namespace dc::passes {

using namespace ir;
using abi::AtomicOp;

namespace {

Node* query(Builder& b, Op op, std::uint64_t axis, Type type = Type::I32) { return b.emit(op, type, {}, axis); }

}  // namespace

Node* linear_id(Builder& b) {
  Node* row = b.add(b.mul(query(b, Op::LocalId, 2), query(b, Op::GroupSize, 1)), query(b, Op::LocalId, 1));
  return b.add(b.mul(row, query(b, Op::GroupSize, 0)), query(b, Op::LocalId, 0));
}

Node* group_items(Builder& b) {
  return b.mul(b.mul(query(b, Op::GroupSize, 0), query(b, Op::GroupSize, 1)), query(b, Op::GroupSize, 2));
}

Node* global_id(Builder& b, std::uint64_t axis) {
  Node* group = query(b, Op::GroupId, axis, Type::I64);
  Node* first = b.mul(group, query(b, Op::GroupSize, axis, Type::I64));
  return b.add(first, query(b, Op::LocalId, axis, Type::I64));
}

Node* bits_of(Builder& b, Node* value) { return b.bitcast(value, integer_type(bit_width(value->type))); }

Node* shuffle(Builder& b, Node* value, Node* lane) {
  Node* bits = bits_of(b, value);
  const auto half = [&](Node* word) {
    return b.resize(b.emit(Op::Shuffle, Type::I32, {b.resize(word, Type::I32), lane}), bits->type, Op::ZExt);
  };
  Node* moved = half(bits);
  if (bits->type == Type::I64) moved = b.either(moved, b.with(Op::Shl, half(b.with(Op::LShr, bits, 32)), 32));
  return b.bitcast(moved, value->type);
}

Node* atomic_result(Builder& b, AtomicOp op, Node* old, Node* value) {
  if (op == AtomicOp::exchange) return value;
  constexpr std::array on_integers{Op::Add, Op::SMin, Op::SMax, Op::UMin, Op::UMax, Op::And, Op::Or, Op::Xor};
  if (is_integer(old->type)) return b.apply(on_integers[static_cast<std::size_t>(op) - 1], {old, value});
  if (op == AtomicOp::add) return b.apply(Op::FAdd, {old, value});
  // Of two equal values only zeros differ, by their signs.
  Node* either_zero = b.apply(op == AtomicOp::min ? Op::Or : Op::And, {bits_of(b, old), bits_of(b, value)});
  return b.select(b.apply(Op::FEq, {old, value}), b.bitcast(either_zero, old->type),
                  b.apply(op == AtomicOp::min ? Op::FMin : Op::FMax, {old, value}));
}

Slot::Slot(Function& fn, const std::string& name, Type type) : type_(type) {
  const unsigned bytes = size_bytes(type);
  const std::uint32_t root = fn.add_root({.name = name, .element_bytes = bytes, .alignment = bytes});
  access_ = {.root = root, .scale = bytes, .alignment = bytes};
}

void Slot::store(Builder& b, Node* value) const { b.store(access_, b.i32(0), b.resize(value, in_memory(), Op::ZExt)); }

Node* Slot::load(Builder& b) const {
  Node* value = b.load(in_memory(), access_, b.i32(0));
  return type_ == Type::Bool ? b.with(Op::Ne, value, 0) : value;
}

}  // namespace dc::passes
