#include "passes/combine_accesses.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace dc::passes {
namespace {

using namespace ir;

constexpr std::uint64_t most_record_bytes = 64;

/// An access, as a field of the record that `base` selects.
struct Field {
  const Node* access;
  const Node* base;
  std::int64_t steps;   ///< What its index adds to `base`.
  std::int64_t offset;  ///< In bytes.
  std::int64_t record_bytes;
};

Field field_of(const Node* access) {
  const Node* index = access->operands[0];
  const auto scale = static_cast<std::int64_t>(access->access.scale);
  const auto offset = static_cast<std::int64_t>(access->access.offset);
  const bool adds = index->op == Op::Add && index->operands[1]->is_constant();
  const Node* base = adds ? index->operands[0] : index;
  if ((base->op == Op::Mul || base->op == Op::Shl) && base->operands[1]->is_constant() &&
      base->operands[1]->immediate <= 16) {
    const std::int64_t factor =
        base->op == Op::Mul ? base->operands[1]->signed_value() : 1 << base->operands[1]->immediate;
    const std::int64_t steps = adds ? index->operands[1]->signed_value() : 0;
    if (steps >= 0 && steps < factor && factor * scale <= static_cast<std::int64_t>(most_record_bytes)) {
      return {access, base, steps, (steps * scale) + offset, factor * scale};
    }
  }
  return {access, index, 0, offset, scale};
}

bool same_record(const Field& a, const Field& b) {
  return a.base == b.base && a.access->access.root == b.access->access.root &&
         a.access->access.scale == b.access->access.scale;
}

class Combiner : public Rewriter {
 public:
  explicit Combiner(const Function& fn) : Rewriter(fn), is_combined_(fn.node_count()) { plan(fn.body); }

 private:
  using Group = std::vector<Field>;

  bool may_overlap(const Field& a, const Field& b) const {
    const auto end = [](const Field& field) {
      return field.offset +
             static_cast<std::int64_t>(size_bytes(accessed_type(*field.access)) * accessed_count(*field.access));
    };
    if (same_record(a, b)) return a.offset < end(b) && b.offset < end(a);
    const auto is_buffer = [&](const Field& field) {
      return source.roots[field.access->access.root].space == Space::Global;
    };
    return a.access->access.root == b.access->access.root || (!source.guarded && is_buffer(a) && is_buffer(b));
  }

  /// Whether a group's loads can all move up past `node`, or its stores down.
  bool can_cross(const Group& group, const Node* node) const {
    const Node* first = group[0].access;
    if (is_pure(node->op)) return true;
    if (info(node->op).effects == Effects::Fault) {
      // One check covers every field of a buffer's element.
      const Root& root = source.roots[first->access.root];
      return first->op == Op::Store ||
             (root.space == Space::Global && group[0].record_bytes == static_cast<std::int64_t>(root.element_bytes));
    }
    if (!accesses_memory(node->op) || is_atomic(node->op)) return false;
    if (first->op == Op::Load && !writes_memory(node->op)) return true;
    const Field other = field_of(node);
    // The loads that would move up are not known yet, so any write to their record stops them.
    if (first->op == Op::Load && same_record(group[0], other)) return false;
    return std::ranges::none_of(group, [&](const Field& field) { return may_overlap(field, other); });
  }

  void plan(const Region& region) {
    std::vector<Group> open;
    for (const Node* node : region) {
      for (const Region& inner : node->regions) plan(inner);
      std::erase_if(open, [&](const Group& group) { return !can_cross(group, node) && close(group); });
      if ((node->op != Op::Load && node->op != Op::Store) || accessed_count(*node) != 1) continue;
      const Field field = field_of(node);
      const auto size = static_cast<std::int64_t>(size_bytes(accessed_type(*node)));
      if (field.record_bytes <= size || field.offset + size > field.record_bytes ||
          field.record_bytes > static_cast<std::int64_t>(most_record_bytes) || field.base->is_constant())
        continue;
      const auto joined = std::ranges::find_if(open, [&](const Group& group) {
        return same_record(group[0], field) && group[0].access->op == node->op &&
               (group[0].offset - field.offset) % size == 0 && size_bytes(accessed_type(*group[0].access)) == size;
      });
      (joined != open.end() ? *joined : open.emplace_back()).push_back(field);
    }
  }

  /// Records a finished group. Stores cannot skip a field, so each unbroken run of them is a group of its own.
  bool close(Group group) {
    const bool stores = group[0].access->op == Op::Store;
    const auto size = static_cast<std::int64_t>(size_bytes(accessed_type(*group[0].access)));
    const Node* leader = stores ? group.back().access : group.front().access;
    std::ranges::sort(group, {}, &Field::offset);
    for (auto begin = group.begin(); begin != group.end();) {
      auto end = std::adjacent_find(
          begin, group.end(), [&](const Field& a, const Field& b) { return stores && b.offset != a.offset + size; });
      if (end != group.end()) ++end;
      if (end - begin > 1) {
        for (const Field& field : std::span(begin, end)) is_combined_[field.access->id] = true;
        emitted_at_.emplace(leader, Group(begin, end));
      }
      begin = end;
    }
    return true;
  }

  Node* rewrite(const Node& node) override {
    Node* value = is_combined_[node.id] ? nullptr : copy(node);
    for (auto [group, end] = emitted_at_.equal_range(&node); group != end; ++group) emit(group->second);
    return value;
  }

  void emit(const Group& group) {
    const Field& first = group[0];
    const Type type = accessed_type(*first.access);
    std::vector<Node*> operands{b.with(Op::Add, mapped(first.base), first.steps)};
    if (first.access->op == Op::Store) {
      for (const Field& field : group) operands.push_back(b.bitcast(mapped(field.access->operands[1]), type));
      b.emit({.op = Op::Store, .access = first.access->access}, std::move(operands));
      return;
    }
    Node* wide = b.emit({.op = Op::LoadWide, .access = first.access->access}, std::move(operands));
    for (const Field& field : group) {
      const auto position = static_cast<std::size_t>(field.offset - first.offset) / size_bytes(type);
      while (wide->results.size() <= position) result.add_result(wide, type);
      map(field.access, b.bitcast(wide->results[position], field.access->type));
    }
  }

  std::vector<bool> is_combined_;
  std::multimap<const Node*, Group> emitted_at_;
};

}  // namespace

Function combine_accesses(const Function& fn) { return Combiner(fn).run(); }

}  // namespace dc::passes
