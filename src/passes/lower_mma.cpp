#include "passes/lower_mma.hpp"

#include <algorithm>

#include "ir/fragments.hpp"
#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"

namespace dc::passes {
namespace {

using namespace ir;

// The words that each item puts in group memory: four of A, two of B, and a mark.
constexpr std::uint64_t first_of_b = 4;
constexpr std::uint64_t mark = 6;
constexpr std::uint64_t record_bytes = 4 * (mark + 1);

constexpr std::int64_t last_lane = abi::warp_items - 1;

class MmaLowering : public Rewriter {
 public:
  MmaLowering(const Function& fn, std::span<const Op> kept) : Rewriter(fn), kept_(kept) {}

 private:
  Node* rewrite(const Node& node) override {
    if (is_construct(node.op) || is_terminator(node.op)) warp_is_tested_ = false;
    if (!is_mma(node.op)) return copy(node);
    if (std::ranges::find(kept_, node.op) != kept_.end()) {
      if (!std::exchange(warp_is_tested_, true)) test_warp(node);
      return copy(node);
    }
    share(node);
    map(node.results, multiply(node));
    return nullptr;
  }

  void test_warp(const Node& node) {
    b.when(b.with(Op::Ne, b.emit(Op::Ballot, Type::I64, {b.boolean(true)}), UINT32_MAX), [&] {
      b.emit(Op::Report, Type::Void, {b.i64(0), b.i64(0), global_id(b, 0), global_id(b, 1), global_id(b, 2)},
             node.immediate);
    });
  }

  Access word(std::uint64_t index) {
    if (!root_) root_ = result.add_root({"fragments", Space::Group, record_bytes, 4, abi::Sizing::per_item});
    return {*root_, record_bytes, 4 * index, 4};
  }

  Node* item_in_warp(Node* lane) { return b.add(b.with(Op::And, linear_id(b), ~last_lane), lane); }
  Node* own_lane() { return b.with(Op::And, linear_id(b), last_lane); }

  /// Each item clears the mark of the next, who sets it again. So if any is missing, one that is not finds out.
  void share(const Node& node) {
    const auto require = [&](Node* holds) { b.emit(Op::Assert, Type::Void, {holds}, node.immediate); };
    Node* self = linear_id(b);
    require(b.apply(Op::ULt, {b.with(Op::Or, self, last_lane), group_items(b)}));
    Node* next = item_in_warp(b.with(Op::And, b.with(Op::Add, self, 1), last_lane));
    b.store(word(mark), next, b.i32(0));
    b.emit(Op::Barrier, Type::Void);  // The last product has been read, too.
    for (std::uint64_t i = 0; i < mark; ++i) b.store(word(i), self, mapped(node.operands[i]));
    b.store(word(mark), self, b.i32(1));
    b.emit(Op::Barrier, Type::Void);
    require(b.with(Op::Ne, b.load(Type::I32, word(mark), next), 0));
  }

  /// Four adjacent lanes hold two rows of A, or a column of B. Each turn takes what one of the four has.
  std::vector<Node*> multiply(const Node& node) {
    Node* rows = item_in_warp(b.with(Op::And, own_lane(), ~3));
    Node* columns = item_in_warp(b.with(Op::Mul, b.with(Op::And, own_lane(), 3), 8));
    std::vector<Node*> first = mapped(std::vector(node.operands.end() - 4, node.operands.end()));
    first.push_back(b.i32(0));
    Node* loop = b.construct(Op::Loop, first, std::vector(4, Type::F32));
    b.fill(loop, 0, [&] {
      std::vector<Node*> sums(loop->params.begin(), loop->params.end() - 1);
      Node* turn = loop->params.back();
      b.when(b.apply(Op::ULe, {b.i32(4), turn}), [&] { b.exit(loop, sums); });
      const auto pair = [&](Node* holder, std::uint64_t index) {
        return unpack(b.load(Type::I32, word(index), b.add(holder, turn)), mma_input(node.op));
      };
      for (std::uint64_t half = 0; half < 2; ++half) {
        const std::array from_a{pair(rows, 2 * half), pair(rows, (2 * half) + 1)};
        const std::array from_b{pair(columns, first_of_b + half), pair(b.with(Op::Add, columns, 4), first_of_b + half)};
        for (std::size_t i = 0; i < sums.size(); ++i) {
          for (std::size_t k = 0; k < 2; ++k)
            sums[i] = b.apply(Op::FMulAdd, {from_a[i / 2][k], from_b[i % 2][k], sums[i]});
        }
      }
      sums.push_back(b.with(Op::Add, turn, 1));
      b.repeat(loop, sums);
    });
    return loop->results;
  }

  std::array<Node*, 2> unpack(Node* bits, Type type) {
    const auto widen = [&](Node* low) {
      return b.emit(Op::FConvert, Type::F32, {b.bitcast(b.resize(low, Type::I16), type)});
    };
    return {widen(bits), widen(b.with(Op::LShr, bits, 16))};
  }

  std::span<const Op> kept_;
  bool warp_is_tested_ = false;  ///< Since the last place where items could part.
  std::optional<std::uint32_t> root_;
};

}  // namespace

Function lower_mma(const Function& fn, std::span<const Op> kept) { return MmaLowering(fn, kept).run(); }

}  // namespace dc::passes
