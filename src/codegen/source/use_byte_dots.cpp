#include <algorithm>

#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"

namespace dc::source {
namespace {

using namespace ir;

constexpr std::int64_t most_weight = 254;
constexpr std::size_t most_terms = 128;

bool is_linear(const Node* node) {
  if (node->type != Type::I32) return false;
  if (node->op == Op::Add || node->op == Op::Sub) return true;
  return node->op == Op::Mul && node->operands[1]->is_constant() &&
         std::abs(node->operands[1]->signed_value()) <= most_weight;
}

/// A value as a weighted sum.
struct Sum {
  /// For each word that the sum takes bytes from, in the order of ids, the weight of each byte.
  std::map<std::uint32_t, std::pair<const Node*, std::array<std::int64_t, 4>>> words;
  std::vector<std::pair<const Node*, std::int64_t>> others;
  std::size_t bytes = 0;

  void add(const Node* value, std::int64_t weight) {
    if (add_byte(value, weight)) return;
    if (!is_linear(value) || std::abs(weight) > most_weight || bytes + others.size() >= most_terms) {
      others.emplace_back(value, weight);
    } else if (value->op == Op::Mul) {
      add(value->operands[0], weight * value->operands[1]->signed_value());
    } else {
      add(value->operands[0], weight);
      add(value->operands[1], value->op == Op::Add ? weight : -weight);
    }
  }

  bool add_byte(const Node* value, std::int64_t weight) {
    if (value->op != Op::ZExt || std::abs(weight) > most_weight) return false;
    const Node* byte = value->operands[0];
    if (byte->op != Op::Trunc || byte->type != Type::I8 || byte->operands[0]->type != Type::I32) return false;
    const Node* word = byte->operands[0];
    std::uint64_t shift = 0;
    if (word->op == Op::LShr && word->operands[1]->is_constant() && word->operands[1]->immediate % 8 == 0) {
      shift = word->operands[1]->immediate;
      word = word->operands[0];
    }
    words[word->id].first = word;
    words[word->id].second[shift / 8] += weight;
    ++bytes;
    return true;
  }
};

class DotFinder : public Rewriter {
 public:
  explicit DotFinder(const Function& fn) : Rewriter(fn), is_whole_(fn.node_count()) {
    walk(fn.body, [&](const Node* user) {
      for (const Node* value : user->operands) is_whole_[value->id] = is_whole_[value->id] || !is_linear(user);
    });
  }

 private:
  Node* rewrite(const Node& node) override {
    if (!is_whole_[node.id] || !is_linear(&node)) return copy(node);
    Sum sum;
    sum.add(&node, 1);
    if (sum.bytes <= sum.words.size()) return copy(node);
    Node* total = b.i32(0);
    for (const auto& [value, weight] : sum.others) total = b.add(total, b.with(Op::Mul, mapped(value), weight));
    for (auto& [id, word] : sum.words) {
      auto& [value, weights] = word;
      while (weights != decltype(word.second){})
        total = b.emit(Op::ByteDot, Type::I32, {mapped(value), take_weights(weights), total});
    }
    return total;
  }

  /// Packs as much of each weight as fits in a signed byte, and leaves the rest.
  Node* take_weights(std::array<std::int64_t, 4>& weights) {
    std::int64_t packed = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::int64_t part = std::clamp<std::int64_t>(weights[i], INT8_MIN, INT8_MAX);
      weights[i] -= part;
      packed |= (part & 0xff) << (8 * i);
    }
    return b.i32(packed);
  }

  std::vector<bool> is_whole_;  ///< Something other than a larger sum uses it.
};

}  // namespace

Function use_byte_dots(const Function& fn) { return DotFinder(fn).run(); }

}  // namespace dc::source
