#include <fmt/format.h>

#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"

namespace dc::source {
namespace {

using namespace ir;
using abi::AtomicOp;
using abi::Order;

class AtomicLowering : public Rewriter {
 public:
  AtomicLowering(const Function& fn, const Target& target) : Rewriter(fn), target_(target) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::Fence && node.atomic.order == Order::relaxed) return nullptr;
    if (!is_atomic(node.op)) return copy(node);
    const Space space = source.roots[node.access.root].space;
    if (space != Space::Global && space != Space::Group) return unshared(node);
    const Order order = node.atomic.order;
    const auto fence = [&] {
      b.emit({.op = Op::Fence, .atomic = {.order = Order::seq_cst, .scope = node.atomic.scope}});
    };
    if (order == Order::seq_cst || (order >= Order::release && node.op != Op::AtomicLoad)) fence();
    Node* old = relaxed(node);
    if (order != Order::relaxed && order != Order::release && node.op != Op::AtomicStore) fence();
    return old;
  }

  /// No other item can write this memory.
  Node* unshared(const Node& node) {
    Node* index = mapped(node.operands[0]);
    Node* old = b.load(accessed_type(node), node.access, index);
    if (writes_memory(node.op)) b.store(node.access, index, updated(node, old));
    return old;
  }

  /// What `node` leaves in memory that held `old`.
  Node* updated(const Node& node, Node* old) {
    Node* value = mapped(node.operands.back());
    if (node.op == Op::CompareExchange) return b.select(b.apply(Op::Eq, {old, mapped(node.operands[1])}), value, old);
    return node.op == Op::AtomicStore ? value : passes::atomic_result(b, node.atomic.op, old, value);
  }

  Node* emit(const Node& like, Op op, Type type, Access access, std::vector<Node*> operands) {
    const bool scoped =
        target_.level >= target_.dialect->scoped_atomics_level && source.roots[access.root].space == Space::Global;
    const AtomicMode mode{like.atomic.op, Order::relaxed, scoped ? like.atomic.scope : abi::Scope::device};
    Node* node = b.emit(
        {.op = op, .type = type, .immediate = like.immediate, .access = access, .atomic = mode, .name = like.name},
        std::move(operands));
    if (find_rule(target_, *node) == nullptr) {
      throw Unsupported(
          fmt::format("uses a 64-bit atomic at line {}, which this device lacks; use 32 bits or another device",
                      like.location.line));
    }
    return node;
  }

  Node* relaxed(const Node& node) {
    const std::vector<Node*> operands = mapped(node.operands);
    const auto native = [&] { return emit(node, node.op, node.type, node.access, operands); };
    if (node.op == Op::Atomic && node.atomic.op == AtomicOp::exchange && is_float(node.type)) {
      Node* bits = passes::bits_of(b, operands[1]);
      return b.bitcast(emit(node, node.op, bits->type, node.access, {operands[0], bits}), node.type);
    }
    if (find_rule(target_, node) == nullptr) return retry(node);
    if (node.op != Op::Atomic || node.type != Type::F32 || source.fast_math) return native();
    // A native float sum flushes subnormals, but with an addend this large none can matter.
    Node* large = b.apply(Op::FLe, {b.real(Type::F32, 0x1p-100), b.apply(Op::FAbs, {operands[1]})});
    Node* choice = b.construct(Op::If, {large}, {Type::F32});
    b.fill(choice, 0, [&] { b.exit(choice, {native()}); });
    b.fill(choice, 1, [&] { b.exit(choice, {retry(node)}); });
    return choice->results[0];
  }

  /// The aligned word that holds an atomic's target.
  struct Word {
    Type type;
    Access access;
    Node* index;
    Node* shift;
  };

  /// Allocations are padded, so the whole word is there even if the root starts or ends inside it.
  Word word_of(const Node& node) {
    const Type type = integer_type(bit_width(node.type));
    Node* index = mapped(node.operands[0]);
    if (bit_width(type) >= 32) return {type, node.access, index, b.integer(type, 0)};
    const Root& root = source.roots[node.access.root];
    Node* byte = b.add(b.mul(b.resize(index, Type::I64), result.constant(Type::I64, node.access.scale)),
                       result.constant(Type::I64, node.access.offset));
    Node* start = root.space == Space::Global ? b.emit(Op::Argument, Type::I64, {}, root.argument_offset) : b.i64(0);
    Node* past = b.with(Op::And, b.add(start, byte), 3);
    return {Type::I32,
            {node.access.root, 1, static_cast<std::uint64_t>(-4), 4},
            b.sub(b.with(Op::Add, byte, 4), past),
            b.with(Op::Shl, b.resize(past, Type::I32), 3)};
  }

  /// Compares bits, so a NaN does not keep it going.
  Node* retry(const Node& node) {
    const Word word = word_of(node);
    const Type field = integer_type(bit_width(node.type));
    Node* loop = b.construct(Op::Loop, {emit(node, Op::AtomicLoad, word.type, word.access, {word.index})}, {node.type});
    b.fill(loop, 0, [&] {
      Node* seen = loop->params[0];
      Node* old = b.bitcast(b.resize(b.apply(Op::LShr, {seen, word.shift}), field), node.type);
      Node* wanted = passes::bits_of(b, updated(node, old));
      if (field != word.type) {
        Node* change = b.resize(b.apply(Op::Xor, {wanted, old}), word.type, Op::ZExt);
        wanted = b.apply(Op::Xor, {seen, b.apply(Op::Shl, {change, word.shift})});
      }
      b.when(b.apply(Op::Eq, {wanted, seen}), [&] { b.exit(loop, {old}); });
      Node* found = emit(node, Op::CompareExchange, word.type, word.access, {word.index, seen, wanted});
      b.when(b.apply(Op::Eq, {found, seen}), [&] { b.exit(loop, {old}); });
      b.repeat(loop, {found});
    });
    return loop->results[0];
  }

  const Target& target_;
};

}  // namespace

Function lower_atomics(const Function& fn, const Target& target) { return AtomicLowering(fn, target).run(); }

}  // namespace dc::source
