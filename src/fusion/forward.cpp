#include "fusion/forward.hpp"

#include <algorithm>

namespace dc::fusion {

using namespace ir;

Slopes lift(const Slopes& slopes, const Triple& from, const Triple& to) {
  if (from == to) return slopes;
  Slopes lifted{};
  std::int64_t step = slopes[0];
  for (std::size_t axis = 0; axis < 3; step *= static_cast<std::int64_t>(to[axis++]))
    lifted[axis] = to[axis] > 1 ? step : 0;
  return lifted;
}

std::optional<Cell> Forwarder::cell_of(const Touch& touch) const {
  std::optional<Cell> cell = touch.cell();
  if (!cell) return cell;
  cell->root = assembly.buffer_root(part, cell->root);
  cell->slopes = lift(cell->slopes, part.extent, options_.extent.value_or(part.extent));
  return cell;
}

Node* Forwarder::find(const Cell& cell) {
  for (auto known = memory_.known.lower_bound({cell.root, cell.slopes, cell.offset, Type::Void});
       known != memory_.known.end(); ++known) {
    if (known->first.root != cell.root || known->first.slopes != cell.slopes || known->first.offset != cell.offset)
      break;
    if (known->first.end() == cell.end()) return b.bitcast(known->second, cell.type);
  }
  return nullptr;
}

void Forwarder::forget(std::uint32_t root) {
  std::erase_if(memory_.known, [&](const auto& entry) { return entry.first.root == root; });
}

void Forwarder::keep_stores(std::uint32_t root) {
  std::erase_if(memory_.unread, [&](const auto& entry) { return entry.first.root == root; });
}

Node* Forwarder::rewrite(const Node& node) {
  if (const auto entry = on_entry_.find(&node); entry != on_entry_.end()) {
    memory_.known = entry->second;
    ++stretch_;
  }
  b.location = assembly.location(part, node.location);
  if (is_construct(node.op)) return construct(node);
  if (const Touch* touch = part.touch(node)) return touch->writes() ? store(*touch) : load(*touch);
  Node* copied = Splice::rewrite(node);
  if (node.op == Op::Exit) leaves(copied);
  return copied;
}

Node* Forwarder::load(const Touch& touch) {
  const std::optional<Cell> cell = cell_of(touch);
  if (Node* known = cell ? find(*cell) : nullptr) return known;
  Node* value = options_.supply ? options_.supply(*this, touch) : nullptr;
  if (value == nullptr) value = Splice::rewrite(*touch.node);
  keep_stores(assembly.buffer_root(part, touch.root()));
  if (cell) memory_.known[*cell] = value;
  return value;
}

Node* Forwarder::store(const Touch& touch) {
  Node* copied = options_.drops_stores ? nullptr : Splice::rewrite(*touch.node);
  const std::optional<Cell> cell = cell_of(touch);
  if (!cell) {
    const std::uint32_t root = assembly.buffer_root(part, touch.root());
    keep_stores(root);
    return forget(root), copied;
  }
  std::erase_if(memory_.known, [&](const auto& entry) {
    const Cell& other = entry.first;
    return other.root == cell->root &&
           (other.slopes != cell->slopes || (other.offset < cell->end() && cell->offset < other.end()));
  });
  // A device's compiler would work out a function of a constant in its own way, which may round otherwise.
  Node* value = mapped(touch.node->operands[1]);
  memory_.known[*cell] = value->is_constant() ? assembly.parameter(value->type, value->immediate) : value;

  Region& top = result.body;
  if (copied != nullptr && std::find(top.rbegin(), top.rend(), copied) != top.rend()) {
    if (Node* replaced = std::exchange(memory_.unread[*cell], copied)) std::erase(top, replaced);
  }
  return copied;
}

Node* Forwarder::construct(const Node& node) {
  if (node.op == Op::Loop) {
    walk(node.regions[0], [&](const Node* inner) {
      const Touch* touch = part.touch(*inner);
      if (touch != nullptr && touch->writes()) forget(assembly.buffer_root(part, touch->root()));
    });
  }
  for (const Region& region : node.regions) on_entry_[region.front()] = memory_.known;
  Node* copied = Splice::rewrite(node);
  arrives(copied);
  return copied;
}

/// A cell that is known on every way to the end of a construct becomes one of its results.
void Forwarder::arrives(Node* construct) {
  memory_.known.clear();
  ++stretch_;
  const auto& jumps = jumps_[construct];
  if (jumps.empty()) return;
  std::set<const Node*> inside{construct};
  for (const Region& region : construct->regions) walk(region, [&](const Node* node) { inside.insert(node); });
  for (const auto& [cell, first] : jumps.front().second) {
    if (!std::ranges::all_of(jumps, [&](const auto& jump) { return jump.second.contains(cell); })) continue;
    const bool is_unchanged =
        !inside.contains(first) && !inside.contains(first->target) &&
        std::ranges::all_of(jumps, [&](const auto& jump) { return jump.second.at(cell) == first; });
    memory_.known[cell] = is_unchanged ? first : result.add_result(construct, cell.type);
    if (is_unchanged) continue;
    for (const auto& [jump, known] : jumps) jump->operands.push_back(known.at(cell));
  }
}

}  // namespace dc::fusion
