#include "ir/builder.hpp"

#include <bit>

#include "ir/fold.hpp"

namespace dc::ir {

std::size_t Builder::Hash::operator()(const Key& key) const {
  std::size_t hash = (key.immediate * 251) + static_cast<std::size_t>(key.op);
  for (const Node* operand : key.operands) hash = (hash * 1000003) + operand->id;
  return hash;
}

Node* Builder::append(Attributes attributes, std::vector<Node*> operands) {
  if (attributes.location.line == 0) attributes.location = location;
  Node* node = fn_.create(std::move(attributes), std::move(operands));
  if (!terminated()) region_->push_back(node);
  return node;
}

Node* Builder::emit(Attributes attributes, std::vector<Node*> operands) {
  if (!is_pure(attributes.op)) return append(std::move(attributes), std::move(operands));
  if (Node* simpler = fold(*this, attributes, operands)) return simpler;
  Key key{attributes.op, attributes.type, attributes.immediate, operands};
  if (const auto found = visible_.find(key); found != visible_.end()) return found->second;
  Node* node = append(std::move(attributes), std::move(operands));
  visible_.emplace(key, node);
  history_.push_back(std::move(key));
  return node;
}

Node* Builder::emit(Op op, Type type, std::vector<Node*> operands, std::uint64_t immediate) {
  return emit({.op = op, .type = type, .immediate = immediate}, std::move(operands));
}

Node* Builder::apply(Op op, std::vector<Node*> operands) {
  const Signature signature = info(op).signature;
  const bool compares = signature == Signature::IntCompare || signature == Signature::FloatCompare;
  const Type type = compares ? Type::Bool : operands.back()->type;
  return emit(op, type, std::move(operands));
}

Node* Builder::real(Type type, double value) {
  return fn_.constant(type, type == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                              : std::bit_cast<std::uint64_t>(value));
}

Node* Builder::resize(Node* value, Type type, Op extension) {
  if (value->type == type) return value;
  return emit(bit_width(type) < bit_width(value->type) ? Op::Trunc : extension, type, {value});
}

Node* Builder::load(Type type, Access access, Node* index) {
  return emit({.op = Op::Load, .type = type, .access = access}, {index});
}

void Builder::store(Access access, Node* index, Node* value) {
  emit({.op = Op::Store, .access = access}, {index, value});
}

Node* Builder::construct(Op op, std::vector<Node*> operands, const std::vector<Type>& results) {
  Node* node = append({.op = op}, std::move(operands));
  node->regions.resize(op == Op::If ? 2 : 1);
  if (op == Op::Loop) {
    for (const Node* first : node->operands) fn_.add_param(node, first->type);
  }
  for (const Type type : results) fn_.add_result(node, type);
  return node;
}

void Builder::fill(Node* construct, std::size_t region, const Fill& body) {
  Region* const outer = std::exchange(region_, &construct->regions[region]);
  const std::size_t mark = history_.size();
  body();
  if (!terminated()) exit(construct);
  for (; history_.size() > mark; history_.pop_back()) visible_.erase(history_.back());
  region_ = outer;
}

void Builder::when(Node* condition, const Fill& then, const Fill& otherwise) {
  Node* branch = construct(Op::If, {condition});
  fill(branch, 0, then);
  fill(branch, 1, otherwise);
}

void Builder::exit(Node* target, std::vector<Node*> values) {
  append({.op = Op::Exit}, std::move(values))->target = target;
}

void Builder::repeat(Node* loop, std::vector<Node*> values) {
  append({.op = Op::Repeat}, std::move(values))->target = loop;
}

}  // namespace dc::ir
