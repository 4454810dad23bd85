#include "random_kernel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "ir/builder.hpp"
#include "ir/interpreter.hpp"

namespace dc::test {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

constexpr ir::Access input{.root = 0, .scale = 4, .alignment = 4};
constexpr ir::Access output{.root = 1, .scale = 4, .alignment = 4};
constexpr ir::Access local_array{.root = 2, .scale = 4, .alignment = 4};
constexpr ir::Access tile{.root = 3, .scale = 4, .alignment = 4};

ir::Declaration declare(std::uint32_t seed, ir::Kind kind) {
  ir::Declaration declaration{
      .name = "random " + std::to_string(seed),
      .kind = kind,
      .argument_bytes = sizeof(Workload::arguments),
      .roots = {{"in", ir::Space::Global, 4, 4},
                {"out", ir::Space::Global, 4, 4, abi::Sizing::fixed, 32},
                {"local", ir::Space::Private, 16, 4}},
      .sites = {{abi::SiteKind::range, "read of 'in'", "", {0, 1}}, {abi::SiteKind::failure, "a \"reason\"\n", "", {}}},
      .files = {R"(a \ "file".cpp)"}};
  if (kind == ir::Kind::Grid) declaration.roots.push_back({"tile", ir::Space::Group, 4, 4, abi::Sizing::per_item});
  return declaration;
}

class Generator {
 public:
  Generator(std::uint32_t seed, ir::Kind kind) : random_(seed), fn_(declare(seed, kind)), b_(fn_) {
    can_fault_ = pick(4) == 0;
    divergence_ = pick(4);
  }

  ir::Function run() {
    for (std::uint64_t i = 0; i < 4; ++i) scope_.push_back({b_.emit(Op::Argument, Type::I32, {}, 64 + (4 * i)), true});
    if (fn_.kind == ir::Kind::Grid) {
      items_ = b_.mul(query(Op::GroupSize, 0), query(Op::GroupSize, 1));
      local_ = b_.add(b_.mul(query(Op::LocalId, 1), query(Op::GroupSize, 0)), query(Op::LocalId, 0));
      item_ = b_.add(b_.mul(query(Op::GroupId, 0), items_), local_);
      b_.store(tile, local_, narrow(item_));
      scope_.push_back({narrow(query(Op::GroupId, 0)), true});
    } else {
      item_ = b_.add(b_.mul(query(Op::GlobalId, 1), query(Op::Extent, 0)), query(Op::GlobalId, 0));
    }
    scope_.push_back({narrow(item_), false});
    for (int i = 0; i < 4; ++i) b_.store(local_array, b_.i32(i), b_.i32(i));
    statements(6);
    record(value());
    b_.emit(Op::Return, Type::Void);
    return std::move(fn_);
  }

 private:
  struct Value {
    Node* node;
    bool uniform;
  };

  unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[pick(choices.size())];
  }
  bool pick_uniform() { return pick(4) >= divergence_; }
  Node* query(Op op, std::uint64_t axis) { return b_.emit(op, Type::I64, {}, axis); }
  Node* narrow(Node* value) { return b_.resize(value, Type::I32); }

  Node* value(bool uniform = false) {
    if (pick(8) == 0) return b_.i32(one_of<std::int64_t>({0, 1, 3, 31, 40, -1, INT32_MIN, INT32_MAX}));
    while (true) {
      const Value& found = scope_[std::max(pick(scope_.size()), pick(scope_.size()))];
      if (found.uniform || !uniform) return found.node;
    }
  }

  std::vector<Node*> values(std::size_t count) {
    std::vector<Node*> list;
    while (list.size() < count) list.push_back(value(pick_uniform()));
    return list;
  }

  Node* condition(bool uniform) {
    Node* mixed = b_.with(Op::Mul, value(uniform), 0x9e3779b1);
    return b_.with(Op::ULt, b_.with(Op::LShr, mixed, 29), 1 + pick(6));
  }

  Node* integer_expression(Node* x, Node* y) {
    const Type type = one_of({Type::I8, Type::I16, Type::I32, Type::I32, Type::I64});
    x = b_.resize(x, type, one_of({Op::SExt, Op::ZExt}));
    y = b_.resize(y, type, one_of({Op::SExt, Op::ZExt}));
    if (type == Type::I64) x = b_.with(Op::Mul, x, 0x123456789abcdef);
    const auto op = static_cast<Op>(static_cast<unsigned>(Op::Add) +
                                    pick(static_cast<unsigned>(Op::ULe) - static_cast<unsigned>(Op::Add) + 1));
    if (op >= Op::SDiv && op <= Op::URem) y = b_.with(Op::Add, b_.with(Op::And, y, 63), 1);
    Node* result = b_.apply(op, info(op).operands == 1 ? std::vector{x} : std::vector{x, y});
    if (result->type == Type::I64) result = b_.apply(Op::Xor, {result, b_.with(Op::LShr, result, 32)});
    return b_.resize(result, Type::I32, result->type == Type::Bool ? Op::ZExt : one_of({Op::SExt, Op::ZExt}));
  }

  Node* float_expression(Node* x, Node* y) {
    const Type type = one_of({Type::F32, Type::F64});
    x = b_.apply(Op::FMul, {b_.emit(one_of({Op::SToF, Op::UToF}), type, {x}), b_.real(type, 0.375)});
    y = b_.emit(Op::SToF, type, {b_.resize(y, one_of({Type::I8, Type::I16, Type::I32}))});
    const Op op = one_of({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FNeg, Op::FAbs, Op::Fma, Op::FMin, Op::FMax,
                          Op::CopySign, Op::Sqrt, Op::Floor, Op::Ceil, Op::FTrunc, Op::Rint, Op::Round, Op::FLt});
    std::vector<Node*> operands{x, y, x};
    operands.resize(static_cast<std::size_t>(info(op).operands));
    Node* result = b_.apply(op, operands);
    if (op == Op::FLt) result = b_.select(result, x, y);
    if (type == Type::F32 && pick(2) == 0) {
      result = b_.emit(Op::FConvert, type, {b_.emit(Op::FConvert, one_of({Type::F16, Type::BF16}), {result})});
    }
    const Op conversion = one_of({Op::FToS, Op::FToU});
    return narrow(b_.emit(conversion, one_of({Type::I8, Type::I16, Type::I32, Type::I64}), {result}));
  }

  /// Makes the output depend on `x`, and on when this ran.
  void record(Node* x) { b_.store(output, item_, b_.add(b_.with(Op::Mul, b_.load(Type::I32, output, item_), 31), x)); }

  void access() {
    Node* index = b_.with(Op::And, value(pick_uniform()), Workload::input_count - 1);
    if (pick(2) == 0) {
      b_.store(local_array, b_.with(Op::And, index, 3), value());
      scope_.push_back({b_.load(Type::I32, local_array, b_.with(Op::And, value(), 3)), false});
      return;
    }
    index = b_.with(Op::Add, b_.resize(index, Type::I64), can_fault_ ? pick(3) : 0);
    scope_.push_back({checked_load(index), false});
  }

  Node* checked_load(Node* index) {
    b_.emit(Op::Check, Type::Void, {index, b_.emit(Op::Argument, Type::I64, {}, 8)}, 0);
    return b_.load(Type::I32, input, index);
  }

  /// A loop that only reads, with limits from data, as in a sparse matrix product.
  void gather() {
    const auto below = [&](Node* x, std::int64_t limit) { return b_.resize(b_.with(Op::URem, x, limit), Type::I64); };
    Node* first = below(value(), 58);
    Node* end = b_.add(first, below(value(), can_fault_ ? 9 : 7));
    Node* loop = b_.construct(Op::Loop, {first, b_.i32(0)}, {Type::I32});
    b_.fill(loop, 0, [&] {
      Node* k = loop->params[0];
      b_.when(b_.apply(Op::SLe, {end, k}), [&] { b_.exit(loop, {loop->params[1]}); });
      Node* term = checked_load(below(checked_load(k), can_fault_ ? 65 : 64));
      b_.repeat(loop, {b_.with(Op::Add, k, 1), b_.add(loop->params[1], term)});
    });
    scope_.push_back({loop->results[0], false});
  }

  Node* meeting() {
    const auto barrier = [&] { b_.emit(Op::Barrier, Type::Void); };
    switch (pick(7)) {
      case 0: barrier(); return value();
      case 1: return b_.apply(one_of({Op::GroupSum, Op::GroupExclusiveSum}), {value()});
      case 4: return narrow(b_.apply(Op::SubgroupSum, {b_.resize(value(), one_of({Type::I32, Type::I64}))}));
      case 5: return narrow(b_.emit(Op::Ballot, Type::I64, {condition(false)}));
      case 6: {
        Node* first = b_.apply(Op::TrailingZeros, {b_.emit(Op::Ballot, Type::I64, {b_.boolean(true)})});
        return b_.emit(Op::Shuffle, Type::I32, {value(), narrow(first)});
      }
      default: {
        barrier();
        b_.store(tile, local_, value());
        barrier();
        Node* neighbour = b_.load(Type::I32, tile, b_.apply(Op::URem, {b_.with(Op::Add, local_, 1), items_}));
        barrier();
        return neighbour;
      }
    }
  }

  void jump(Node* target, bool repeats) {
    if (!repeats) return b_.exit(target, values(target->results.size()));
    std::vector<Node*> next = values(target->params.size());
    next[0] = b_.with(Op::Add, target->params[0], 1);
    b_.repeat(target, next);
  }

  void random_jump() {
    if (pick(6) == 0) {
      can_fault_&& pick(2) == 0 ? b_.emit(Op::Fail, Type::Void, {}, 1) : b_.emit(Op::Return, Type::Void);
      return;
    }
    Node* target = open_[pick(open_.size())];
    jump(target, target->op == Op::Loop && pick(2) == 0);
  }

  void construct(Op op) {
    std::vector<Node*> operands = op == Op::If ? std::vector{condition(pick_uniform())} : std::vector<Node*>{};
    Node* turns = b_.with(Op::And, value(pick_uniform()), 3);
    if (op == Op::Loop) {
      operands = values(1 + pick(3));
      operands[0] = b_.i32(0);
    }
    Node* node = b_.construct(op, operands, std::vector(pick(3), Type::I32));
    const std::size_t mark = scope_.size();
    open_.push_back(node);
    for (std::size_t side = 0; side < node->regions.size(); ++side) {
      b_.fill(node, side, [&] {
        for (Node* param : node->params) scope_.push_back({param, param == node->params[0]});
        if (op == Op::Loop) b_.when(b_.apply(Op::SLe, {turns, node->params[0]}), [&] { jump(node, false); });
        statements(op == Op::If ? pick(3) : 2 + pick(3));
        pick(op == Op::If ? 3 : 8) == 0 ? random_jump() : jump(node, op == Op::Loop);
      });
      scope_.resize(mark);
    }
    open_.pop_back();
    for (Node* result : node->results) scope_.push_back({result, pick(2) == 0});
  }

  void statements(unsigned count) {
    for (; count > 0; --count) {
      b_.location = {0, 1 + pick(99)};
      const unsigned choice = pick(open_.size() < 4 ? 12 : 7);
      if (choice < 3) {
        const bool uniform = pick_uniform();
        const std::array operands{value(uniform), value(uniform)};
        scope_.push_back(
            {pick(4) == 0 ? float_expression(operands[0], operands[1]) : integer_expression(operands[0], operands[1]),
             uniform});
      } else if (choice == 3) {
        pick(4) == 0 ? gather() : access();
      } else if (choice < 6 && fn_.kind == ir::Kind::Grid) {
        scope_.push_back({meeting(), false});
      } else if (choice > 6) {
        construct(one_of({Op::If, Op::If, Op::If, Op::Loop, Op::Loop, Op::Block}));
      }
      if (!scope_.back().node->is_constant()) scope_.back().node->name = one_of({"", "x", "int", "a b", "\xcf\x80"});
      if (pick(3) != 0) record(scope_.back().node);
    }
  }

  std::mt19937 random_;
  ir::Function fn_;
  ir::Builder b_;
  bool can_fault_;
  unsigned divergence_;  ///< Of four choices, how many prefer a value that differs between items.
  std::vector<Value> scope_;
  std::vector<Node*> open_;
  Node* item_ = nullptr;
  Node* local_ = nullptr;
  Node* items_ = nullptr;
};

}  // namespace

std::vector<std::uint32_t> seeds(std::uint32_t count) {
  std::vector<std::uint32_t> all(count);
  std::iota(all.begin(), all.end(),
            GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * count : 0);
  return all;
}

ir::Function random_kernel(std::uint32_t seed, ir::Kind kind) { return Generator(seed, kind).run(); }

Workload::Workload(std::uint32_t seed, ir::Kind kind) : input(input_count) {
  std::mt19937 random(~seed);
  std::ranges::generate(input, random);
  if (kind == ir::Kind::Grid) {
    extent = {2, 1, 1};
    group_size = {1 + (random() % 23), 1 + (random() % 3), 1};
  } else {
    extent = {1 + (random() % 70), 1 + (random() % 2), 1};
  }
  output.resize(extent[0] * extent[1] * group_size[0] * group_size[1]);
  arguments = {abi::virtual_address(0), input.size(), 0, 0, abi::virtual_address(1), output.size()};
  arguments[8] = arguments[9] = std::mt19937_64(seed)();
  arguments[9] *= arguments[9];
}

abi::Launch Workload::launch() const {
  return {reinterpret_cast<const std::byte*>(arguments.data()), nullptr, extent, group_size, 0, nullptr};
}

void Workload::interpret(const ir::Function& kernel, std::uint32_t subgroup_size) {
  const std::array<void*, 2> roots{input.data(), output.data()};
  abi::Launch whole = launch();
  whole.roots = roots.data();
  faulted = ir::interpret(kernel, whole, {{}, extent}, subgroup_size).site != 0;
}

}  // namespace dc::test
