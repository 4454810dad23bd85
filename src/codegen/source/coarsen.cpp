// A subgroup whose threads all pass the trace's test runs the wide path. Any other runs the same items one by one, with
// adjacent threads on adjacent items, so a border or a misaligned buffer costs no more than it would have anyway.
#include <algorithm>
#include <bit>
#include <numeric>

#include "codegen/source/for_each.hpp"
#include "codegen/source/lowering.hpp"
#include "codegen/source/streams.hpp"
#include "codegen/source/trace.hpp"

namespace dc::source {
namespace {

using namespace ir;

constexpr std::uint64_t max_stride_bytes = 128;
constexpr std::size_t max_thread_ops = 2000;

bool is_plain(const Function& fn, const Node* node) {
  if (is_atomic(node->op)) return node->op == Op::Atomic && node->atomic.order == abi::Order::relaxed;
  if (accesses_memory(node->op)) return fn.roots[node->access.root].space != Space::Private;
  return node->op != Op::Fence && node->op != Op::Print && node->op != Op::Clock;
}

class Coarsener : public ItemRewriter {
 public:
  Coarsener(const Function& fn, unsigned items)
      : ItemRewriter(fn), items_(items), first_(first_item()), trace_(fn, b, first_, items), values_(fn.node_count()) {}

  /// How many items fill one access of the widest stream; 0 if that would not pay.
  unsigned best_items() {
    if (!trace_.found()) return 0;
    std::uint64_t widest = 0;
    std::uint64_t narrowest_value = widest_access_bytes;
    std::size_t ops = 0;
    for (const Node* node : trace_.rest()) {
      ops += info(node->op).signature == Signature::Math ? 20 : 1;
      const std::uint64_t bytes = accesses_memory(node->op) ? stride(*node) : 0;
      if (bytes == 0 && node->op == Op::Store) return 0;
      if (bytes != 0) narrowest_value = std::min<std::uint64_t>(narrowest_value, size_bytes(accessed_type(*node)));
      widest = std::max(widest, bytes);
    }
    if (widest == 0) return 0;
    // Threads that lie further apart than one access would each write a part of a sector of memory, which is slower.
    auto items = static_cast<unsigned>(std::bit_floor(std::max<std::uint64_t>(widest_access_bytes / widest, 1)));
    while (items * ops > max_thread_ops) items /= 2;
    return items > 1 || std::gcd(widest, widest_access_bytes) > narrowest_value ? items : 0;
  }

  Function build(std::int64_t subgroup_size) {
    for (const Node* node : trace_.rest()) {
      if (accesses_memory(node->op)) require_aligned(*node);
    }
    trace_.require(b.apply(Op::ULe, {b.with(Op::Add, first_[0], items_), extent(0)}));
    Node* has_items = b.apply(Op::ULt, {first_[0], extent(0)});
    Node* strays = b.both(has_items, b.negate(trace_.test()));
    if (subgroup_size > 1) strays = b.with(Op::Ne, b.emit(Op::Ballot, Type::I64, {strays}), 0);
    b.when(strays, [&] { run_one_by_one(subgroup_size); }, [&] { b.when(has_items, [&] { run_side_by_side(); }); });
    b.emit(Op::Return, Type::Void);
    return std::move(result);
  }

 private:
  std::array<Node*, 3> first_item() {
    return {b.emit({.op = Op::Mul, .type = Type::I32, .no_wrap = true, .name = "first"}, {item[0], b.i32(items_)}),
            item[1], item[2]};
  }

  /// The bytes from an item's access to the next item's, or 0 if they are not in a stream.
  [[nodiscard]] std::uint64_t stride(const Node& node) const {
    const std::uint64_t bytes = size_bytes(accessed_type(node));
    const bool is_natural = (node.access.scale | node.access.offset | node.access.alignment) % bytes == 0;
    if (is_atomic(node.op) || node.op == Op::LoadWide || accessed_count(node) != 1 || !is_natural ||
        source.roots[node.access.root].space != Space::Global) {
      return 0;
    }
    std::uint64_t step = 0;
    for (const Trace::Term& term : trace_.terms(node.operands[0])) step = std::max<std::uint64_t>(step, term.step);
    return step * node.access.scale <= max_stride_bytes ? step * node.access.scale : 0;
  }

  /// Of the first item's element, in every thread.
  [[nodiscard]] std::uint64_t alignment(const Node& node) const {
    return std::gcd(stride(node) * items_, widest_access_bytes);
  }

  void require_aligned(const Node& node) {
    if (stride(node) == 0) return;
    Node* start = b.emit(Op::Argument, Type::I32, {}, source.roots[node.access.root].argument_offset);
    for (const Trace::Term& term : trace_.terms(node.operands[0])) {
      if (term.step == 0) continue;
      trace_.require_exact(term);
      Node* address =
          b.add(start, b.mul(b.resize(term.base, Type::I32), result.constant(Type::I32, node.access.scale)));
      trace_.require(b.with(Op::Eq, b.both(address, result.constant(Type::I32, alignment(node) - 1)), 0));
    }
  }

  void run_one_by_one(std::int64_t subgroup_size) {
    Node* lane = b.with(Op::And, b.emit(Op::LocalId, Type::I32), subgroup_size - 1);
    Node* first = b.sub(first_[0], b.with(Op::Mul, lane, items_ - 1));
    Node* loop = b.construct(Op::Loop, {b.i32(0)});
    b.fill(loop, 0, [&] {
      Node* passed = loop->params[0];
      b.when(b.with(Op::Eq, passed, subgroup_size * items_), [&] { b.exit(loop); });
      item[0] = b.emit({.op = Op::Add, .type = Type::I32, .no_wrap = true, .name = "x"}, {first, passed});
      run_item();
      b.repeat(loop, {b.with(Op::Add, passed, subgroup_size)});
    });
  }

  void run_side_by_side() {
    const Region& nodes = trace_.rest();
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      Node* node = nodes[at];
      for (unsigned i = 0; i < items_; ++i) {
        item[0] = b.with(Op::Add, first_[0], i);
        b.location = node->location;
        walk({node}, [&](const Node* user) {
          for (const Node* operand : user->operands) bind(operand, i);
        });
        accesses_memory(node->op) ? access(std::span(nodes).subspan(at), i) : copy(Region{node});
        if (node->type != Type::Void) values_[node->id].push_back(mapped(node));
        for (const Node* value : node->results) values_[value->id].push_back(mapped(value));
      }
    }
    streams_.finish();
  }

  /// Maps a value of the trace to that of one item.
  void bind(const Node* value, unsigned i) {
    if (value->is_constant()) return;
    const std::vector<Node*>& computed = values_[trace_.resolve(value)->id];
    if (const Trace::Terms terms = trace_.terms(value); !terms.empty()) map(value, trace_.value_of(terms[i]));
    if (i < computed.size()) map(value, computed[i]);
  }

  struct Position {
    Streams::Stream stream;
    std::int64_t offset;
  };

  /// Of one item's access, if that is in a stream.
  [[nodiscard]] std::optional<Position> position(const Node& node, unsigned i) const {
    const Trace::Term term = stride(node) != 0 ? trace_.terms(node.operands[0])[i] : Trace::Term{};
    if (term.step == 0) return std::nullopt;
    const Access& at = node.access;
    return Position{{at.root, term.base, at.scale, alignment(node), size_bytes(accessed_type(node))},
                    static_cast<std::int64_t>((static_cast<std::uint64_t>(term.offset) * at.scale) + at.offset)};
  }

  /// What `ahead` is sure to access in a stream, before anything can fault. It is in range already.
  [[nodiscard]] Streams::Span readable(const Streams::Stream& stream, std::span<Node* const> ahead) const {
    Streams::Span span{INT64_MAX, INT64_MIN};
    for (Node* node : ahead) {
      if (contains({node}, [](const Node* inner) { return inner->op == Op::Report; })) break;
      for (unsigned i = 0; i < items_ && node->op == Op::Load; ++i) {
        const std::optional<Position> at = position(*node, i);
        if (!at || at->stream != stream) continue;
        span = {std::min(span.begin, at->offset), std::max(span.end, at->offset + stream.value_bytes)};
      }
    }
    return span;
  }

  /// Emits the first of `ahead` for one item.
  void access(std::span<Node* const> ahead, unsigned i) {
    Node* node = ahead.front();
    const std::optional<Position> at = position(*node, i);
    if (!at) {
      streams_.prepare(node->access.root, writes_memory(node->op));
      copy(Region{node});
    } else if (node->op == Op::Store) {
      streams_.store(at->stream, at->offset, mapped(node->operands[1]));
    } else {
      map(node, streams_.load(at->stream, at->offset, node->type, readable(at->stream, ahead)));
    }
  }

  unsigned items_;
  std::array<Node*, 3> first_;
  Trace trace_;
  Streams streams_{b};
  std::vector<std::vector<Node*>> values_;
};

}  // namespace

std::optional<Coarsened> coarsen(const Function& fn, unsigned subgroup_size) {
  if (!fn.guarded || contains(fn.body, [&](const Node* node) { return !is_plain(fn, node); })) return std::nullopt;
  unsigned items = Coarsener(fn, widest_access_bytes).best_items();
  if (items == 0 || fn.choices.items_per_thread == 1) return std::nullopt;
  if (fn.choices.items_per_thread != 0) items = fn.choices.items_per_thread;
  return Coarsened{Coarsener(fn, items).build(subgroup_size), items};
}

}  // namespace dc::source
