#pragma once

#include <functional>
#include <unordered_map>

#include "ir/ir.hpp"

namespace dc::ir {

/// Appends nodes to a function. A pure node is folded where it can be, and reused where an equal one is visible, so
/// the result of a call need not be a new node, nor of the op that was asked for.
class Builder {
 public:
  using Fill = std::function<void()>;

  /// Starts at the end of the function's body.
  explicit Builder(Function& fn) : fn_(fn), region_(&fn.body) {}

  [[nodiscard]] Function& function() const { return fn_; }

  /// Given to new nodes that have none.
  Location location;

  Node* emit(Attributes attributes, std::vector<Node*> operands = {});
  Node* emit(Op op, Type type, std::vector<Node*> operands = {}, std::uint64_t immediate = 0);
  /// For ops whose type follows from their operands: arithmetic, comparisons, `select` and collectives.
  Node* apply(Op op, std::vector<Node*> operands);

  Node* integer(Type type, std::int64_t value) { return fn_.constant(type, static_cast<std::uint64_t>(value)); }
  Node* i32(std::int64_t value) { return integer(Type::I32, value); }
  Node* i64(std::int64_t value) { return integer(Type::I64, value); }
  Node* boolean(bool value) { return integer(Type::Bool, value ? 1 : 0); }
  Node* real(Type type, double value);

  Node* add(Node* a, Node* b) { return apply(Op::Add, {a, b}); }
  Node* sub(Node* a, Node* b) { return apply(Op::Sub, {a, b}); }
  Node* mul(Node* a, Node* b) { return apply(Op::Mul, {a, b}); }
  Node* both(Node* a, Node* b) { return apply(Op::And, {a, b}); }
  Node* either(Node* a, Node* b) { return apply(Op::Or, {a, b}); }
  Node* negate(Node* condition) { return apply(Op::Xor, {condition, boolean(true)}); }
  Node* select(Node* condition, Node* a, Node* b) { return apply(Op::Select, {condition, a, b}); }
  /// `op` with a constant of the value's type as its second operand.
  Node* with(Op op, Node* a, std::int64_t b) { return apply(op, {a, integer(a->type, b)}); }
  /// Truncates, or extends by `extension`, or does nothing.
  Node* resize(Node* value, Type type, Op extension = Op::SExt);
  Node* bitcast(Node* value, Type type) { return emit(Op::Bitcast, type, {value}); }

  Node* load(Type type, Access access, Node* index);
  void store(Access access, Node* index, Node* value);

  /// Appends a construct with empty regions, for `fill`. A loop gets a parameter for each operand.
  Node* construct(Op op, std::vector<Node*> operands = {}, const std::vector<Type>& results = {});
  /// Builds one region of a construct. If `body` leaves it open, it ends by leaving the construct.
  void fill(Node* construct, std::size_t region, const Fill& body);
  /// An `if` without results.
  void when(Node* condition, const Fill& then, const Fill& otherwise = [] {});

  void exit(Node* target, std::vector<Node*> values = {});
  void repeat(Node* loop, std::vector<Node*> values = {});

  /// Whether the current region has its terminator. Anything that is emitted after that is dropped.
  [[nodiscard]] bool terminated() const { return !region_->empty() && is_terminator(region_->back()->op); }

 private:
  struct Key {
    Op op;
    Type type;
    std::uint64_t immediate;
    std::vector<Node*> operands;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  Node* append(Attributes attributes, std::vector<Node*> operands);

  Function& fn_;
  Region* region_;
  std::unordered_map<Key, Node*, Hash> visible_;
  std::vector<Key> history_;
};

}  // namespace dc::ir
