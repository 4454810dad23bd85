#include "ir/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "ir/text.hpp"

namespace dc::ir {
namespace {

bool is_real(Type type) { return type == Type::F32 || type == Type::F64; }
bool is_index(Type type) { return type == Type::I32 || type == Type::I64; }

bool converts(Op op, Type from, Type to) {
  const bool widens = is_integer(to) && bit_width(to) > bit_width(from);
  switch (op) {
    case Op::Trunc: return is_integer(from) && is_integer(to) && bit_width(to) < bit_width(from);
    case Op::ZExt: return (is_integer(from) || from == Type::Bool) && widens;
    case Op::SExt: return is_integer(from) && widens;
    case Op::SToF:
    case Op::UToF: return is_integer(from) && is_real(to);
    case Op::FToS:
    case Op::FToU: return is_real(from) && is_integer(to);
    case Op::FConvert: return is_float(from) && is_float(to) && (from == Type::F32) != (to == Type::F32);
    default: return bit_width(from) == bit_width(to);
  }
}

bool all_are(std::span<Node* const> nodes, Type type) {
  return std::ranges::all_of(nodes, [&](const Node* node) { return node->type == type; });
}

bool same_types(const std::vector<Node*>& a, const std::vector<Node*>& b) {
  return std::ranges::equal(a, b, {}, &Node::type, &Node::type);
}

bool fit_registers(const std::vector<Node*>& values) {
  return std::ranges::all_of(
      values, [](const Node* x) { return x->type == Type::I16 || is_index(x->type) || is_real(x->type); });
}

bool has_special_types(const Node& node) {
  const auto is = [&](Type result, std::initializer_list<Type> operands) {
    return node.type == result && std::ranges::equal(node.operands, operands, {}, &Node::type);
  };
  switch (node.op) {
    case Op::Argument: return node.type > Type::Bool;
    case Op::Select: return is(node.type, {Type::Bool, node.type, node.type});
    case Op::Check:
      return node.type == Type::Void && is_integer(node.operands[0]->type) &&
             all_are(node.operands, node.operands[0]->type);
    case Op::If:
    case Op::Assert: return is(Type::Void, {Type::Bool});
    case Op::Report:
    case Op::Print: return node.type == Type::Void && all_are(node.operands, Type::I64);
    case Op::ByteDot: return is(Type::I32, {Type::I32, Type::I32, Type::I32});
    case Op::Shuffle: return is(Type::I32, {Type::I32, Type::I32});
    case Op::Prefetch: return is(Type::Void, {Type::I64});
    case Op::Clock: return is(Type::I64, {});
    case Op::Ballot: return is(Type::I64, {Type::Bool});
    case Op::HasPtx: return is(Type::Bool, {});
    case Op::Ptx: return node.type == Type::Void && fit_registers(node.operands) && fit_registers(node.results);
    case Op::BarrierArrive:
    case Op::BarrierSync: return is(Type::Void, {Type::I32, Type::I32, Type::Bool});
    case Op::MmaF16:
    case Op::MmaBF16:
      return node.type == Type::Void && all_are(std::span(node.operands).first(6), Type::I32) &&
             all_are(std::span(node.operands).last(4), Type::F32) && node.results.size() == 4 &&
             all_are(node.results, Type::F32);
    default: return node.type == Type::Void || accesses_memory(node.op);
  }
}

bool has_right_types(const Node& node) {
  const Type first = node.operands.empty() ? Type::Void : node.operands[0]->type;
  const bool alike = all_are(node.operands, first);
  switch (info(node.op).signature) {
    case Signature::Integer: return alike && node.type == first && is_integer(first);
    case Signature::Bits: return alike && node.type == first && !is_float(first);
    case Signature::Float:
    case Signature::Math: return alike && node.type == first && is_real(first);
    case Signature::IntCompare: return alike && node.type == Type::Bool && is_integer(first);
    case Signature::FloatCompare: return alike && node.type == Type::Bool && is_real(first);
    case Signature::Convert: return converts(node.op, first, node.type);
    case Signature::Query: return is_index(node.type);
    case Signature::Collective: return node.type == first && (is_index(first) || is_real(first));
    case Signature::Special: break;
  }
  return has_special_types(node);
}

class Verifier {
 public:
  explicit Verifier(const Function& fn) : fn_(fn), visible_(fn.node_count()), seen_(fn.node_count()) {}

  void run() {
    require(fn_.params.empty() || fn_.kind == Kind::Helper, "only a helper has parameters");
    require(std::ranges::is_partitioned(fn_.roots, [](const Root& root) { return root.space == Space::Global; }),
            "buffers must be the first roots");
    for (const Root& root : fn_.roots) {
      require(std::has_single_bit(root.alignment), "a root's alignment is not a power of two");
      require(root.data.size() == (root.space == Space::Constant ? root.element_bytes : 0),
              "a table's data must fill it, and no other root has any");
      require(root.space != Space::Global || fits_arguments(root.argument_offset, 16),
              "a buffer lies outside the argument block");
    }
    region(fn_.body, fn_.params);
  }

 private:
  void require(bool holds, std::string_view message) const {
    if (holds) return;
    const std::string where =
        node_ == nullptr ? "" : fmt::format("'{}' from line {}: ", info(node_->op).text, node_->location.line);
    throw std::logic_error(fmt::format("invalid IR in '{}': {}{}\n{}", fn_.name, where, message, print(fn_)));
  }

  [[nodiscard]] bool fits_arguments(std::uint64_t offset, std::uint64_t bytes) const {
    return bytes <= fn_.argument_bytes && offset <= fn_.argument_bytes - bytes;
  }

  void show(const std::vector<Node*>& values, bool visible) {
    for (const Node* value : values) visible_[value->id] = visible;
  }

  void region(const Region& nodes, const std::vector<Node*>& params) {
    require(!nodes.empty() && is_terminator(nodes.back()->op), "a region has no terminator");
    show(params, true);
    for (const Node* node : nodes) {
      node_ = node;
      require(!seen_[node->id], "it is in two places");
      seen_[node->id] = true;
      require(node == nodes.back() || !is_terminator(node->op), "code follows it");
      check(*node);
      open_.push_back(node);
      for (const Region& inner : node->regions) region(inner, node->params);
      open_.pop_back();
      visible_[node->id] = node->type != Type::Void;
      show(node->results, true);
    }
    show(params, false);
    show(nodes, false);
    for (const Node* node : nodes) show(node->results, false);
  }

  void check(const Node& node) const {
    const OpInfo& op = info(node.op);
    require(node.op > Op::Result, "it belongs in no region");
    require(op.operands < 0 || std::cmp_equal(op.operands, node.operands.size()), "wrong number of operands");
    for (const Node* operand : node.operands) {
      require(operand->is_constant() || (operand->id < visible_.size() && visible_[operand->id]),
              "an operand is not a value that is visible here");
    }
    require(has_right_types(node), "its types do not fit together");
    require(!node.no_wrap || node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul || node.op == Op::Shl,
            "it cannot be no_wrap");
    require(node.location.line == 0 || node.location.file < fn_.files.size(), "its file is not listed");
    check_context(node);
    if (accesses_memory(node.op)) check_access(node);
    if (is_named_barrier(node.op)) check_named_barrier(node);
    if (is_construct(node.op)) check_construct(node);
    if (is_terminator(node.op)) check_terminator(node);
  }

  void check_context(const Node& node) const {
    const Effects effects = info(node.op).effects;
    if (info(node.op).signature == Signature::Query) require(node.immediate < 3, "no such axis");
    if (node.op == Op::GlobalId) require(fn_.kind == Kind::ForEach, "it is only for a for_each");
    if (effects == Effects::Group || effects == Effects::Subgroup) require(fn_.kind == Kind::Grid, "it needs a grid");
    if (node.op == Op::Prefetch) {
      require(node.immediate < fn_.roots.size() && fn_.roots[node.immediate].space == Space::Global, "no such buffer");
    }
    if (node.op == Op::Argument) {
      require(fits_arguments(node.immediate, size_bytes(node.type)), "it lies outside the argument block");
    }
    if (effects == Effects::Fault || node.op == Op::Fail || node.op == Op::Print || node.op == Op::Report ||
        is_mma(node.op)) {
      require(node.immediate < fn_.sites.size(), "no such site");
      const Site& site = fn_.sites[node.immediate];
      require((site.kind == abi::SiteKind::print) == (node.op == Op::Print), "its site is of the wrong kind");
      require(node.op != Op::Print || site.types.size() == node.operands.size(), "its site has other types");
    }
    if (effects == Effects::Group || node.op == Op::Phase || node.op == Op::Return) {
      require(std::ranges::find(open_, Op::Phase, &Node::op) == open_.end(), "it is inside a phase");
    }
  }

  void check_access(const Node& node) const {
    require(node.access.root < fn_.roots.size(), "no such root");
    require(!node.operands.empty() && is_index(node.operands[0]->type), "the index must be an i32 or an i64");
    require(std::has_single_bit(node.access.alignment), "the alignment is not a power of two");
    const bool is_store = node.op == Op::Store || node.op == Op::AtomicStore;
    require((node.type == Type::Void) == (is_store || node.op == Op::LoadWide), "wrong number of results");
    require(accessed_count(node) > 0, "it moves nothing");
    const Type type = accessed_type(node);
    require(type > Type::Bool, "memory holds no bool");
    require(all_are(std::span(node.operands).subspan(1), type) && all_are(node.results, type),
            "its values differ in type");
    const Space space = fn_.roots[node.access.root].space;
    require(!writes_memory(node.op) || (space != Space::Arguments && space != Space::Constant),
            "the root is read-only");
    if (!is_atomic(node.op)) return;
    require(node.access.alignment >= size_bytes(type), "an atomic must be aligned");
    const bool needs_integer =
        node.op == Op::CompareExchange || (node.op == Op::Atomic && node.atomic.op > abi::AtomicOp::max);
    require(is_integer(type) || (is_real(type) && !needs_integer), "no such atomic for this type");
  }

  void check_named_barrier(const Node& node) const {
    require(fn_.kind == Kind::Grid, "it needs a grid");
    require(std::ranges::all_of(node.operands, [](const Node* x) { return x->is_constant(); }),
            "its operands must be constants");
    require(node.operands[0]->immediate - 1 < abi::last_barrier_id && node.operands[1]->immediate != 0,
            "no such barrier");
    require(node.immediate < fn_.sites.size() && node.immediate + 1 < fn_.sites.size(), "no such site");
  }

  void check_construct(const Node& node) const {
    require(node.regions.size() == (node.op == Op::If ? 2 : 1), "wrong number of regions");
    require(node.op == Op::Loop ? same_types(node.operands, node.params) : node.params.empty(),
            "its parameters do not match its operands");
    require(node.op != Op::Phase || (node.results.size() <= 1 && all_are(node.results, Type::Bool)),
            "it may have only one result, a bool");
  }

  void check_terminator(const Node& node) const {
    if (node.op == Op::Return) {
      require(node.operands.size() <= (fn_.kind == Kind::Helper ? 1 : 0), "only a helper returns a value, and one");
    }
    if (node.op != Op::Exit && node.op != Op::Repeat) return;
    const auto target = std::ranges::find(open_, node.target);
    require(target != open_.end(), "its target does not enclose it");
    require(std::ranges::find(target + 1, open_.end(), Op::Phase, &Node::op) == open_.end(), "it leaves a phase");
    require(node.op == Op::Exit || node.target->op == Op::Loop, "its target is not a loop");
    require(same_types(node.operands, node.op == Op::Exit ? node.target->results : node.target->params),
            "its values do not match its target's");
  }

  const Function& fn_;
  const Node* node_ = nullptr;
  std::vector<const Node*> open_;
  std::vector<bool> visible_;
  std::vector<bool> seen_;
};

}  // namespace

void verify(const Function& fn) { Verifier(fn).run(); }

}  // namespace dc::ir
