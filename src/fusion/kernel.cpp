#include "fusion/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "passes/cost.hpp"

namespace dc::fusion {
namespace {

using namespace ir;

double weight_of(const Node& node, Affines& affines, passes::Place place) {
  if (node.operands.empty() || is_terminator(node.op) || node.op == Op::Store || node.op == Op::Check) return 0;
  if (const auto form = is_pure(node.op) ? affines.at(&node, place) : std::nullopt;
      form && (form->is_exact() || !form->is_flat()))
    return 0;
  if (info(node.op).signature == Signature::Math) return 20;
  return is_pure(node.op) && !is_cheap(node.op) ? 5 : 1;
}

bool may_overlap(const Touch& a, const Touch& b) {
  return a.root() == b.root() && (a.start.slopes != b.start.slopes || (a.start.low < b.start.high + b.size_bytes &&
                                                                       b.start.low < a.start.high + a.size_bytes));
}

}  // namespace

std::vector<std::size_t> axes_by_slope(const Slopes& slopes, const Triple& extent) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (extent[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::abs(slopes[axis]); });
  return axes;
}

std::size_t outer_axis(const Triple& extent) {
  if (extent[2] > 1) return 2;
  return extent[1] > 1 ? 1 : 0;
}

std::optional<Cell> Touch::cell() const {
  if (!start.is_exact() || is_atomic(node->op) || node->op == Op::LoadWide || accessed_count(*node) != 1)
    return std::nullopt;
  return Cell{root(), start.slopes, start.low, accessed_type(*node)};
}

bool items_keep_apart(std::span<const Touch> touches, const Triple& extent) {
  if (touches.empty()) return true;
  Affine all = touches.front().start;
  for (const Touch& touch : touches) {
    if (touch.start.slopes != all.slopes) return false;
    all.low = std::min(all.low, touch.start.low);
    all.high = std::max(all.high, touch.start.high + touch.size_bytes);
  }
  std::int64_t span = all.high - all.low;
  for (const std::size_t axis : axes_by_slope(all.slopes, extent)) {
    if (std::abs(all.slopes[axis]) < span) return false;
    span += std::abs(all.slopes[axis]) * static_cast<std::int64_t>(extent[axis] - 1);
  }
  return true;
}

/// What an item has stored by some place in the code.
struct Kernel::Stored {
  std::set<Cell> certainly;
  std::set<const Touch*> perhaps;
};

Kernel::Kernel(Launch launch) : Launch(std::move(launch)), facts_(*code), ranges_(*code, facts_, known_values()) {
  visit(code->body, 1, false);

  std::map<const Node*, Stored> arrivals;
  follow_stores(code->body, {}, arrivals);
  certain_ = std::move(arrivals[nullptr].certainly);
}

std::uint64_t Kernel::value_of(const Node& argument) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &arguments[argument.immediate], size_bytes(argument.type));
  return bits;
}

std::vector<passes::KnownRange> Kernel::known_values() const {
  std::vector<passes::KnownRange> known;
  walk(code->body, [&](const Node* node) {
    const auto is = [&](std::int64_t value) { known.push_back({node, {value, value}}); };
    const auto is_below = [&](std::uint64_t end) { known.push_back({node, {0, static_cast<std::int64_t>(end) - 1}}); };
    if (node->op == Op::Argument && is_integer(node->type)) is(sign_extend(value_of(*node), node->type));
    if (node->op == Op::Extent) is(static_cast<std::int64_t>(extent[node->immediate]));
    if (node->op == Op::GroupSize) is(static_cast<std::int64_t>(group_size[node->immediate]));
    if (node->op == Op::SharedBytes) is(static_cast<std::int64_t>(shared_bytes));
    if (node->op == Op::GlobalId || node->op == Op::GroupId) is_below(extent[node->immediate]);
    if (node->op == Op::LocalId) is_below(group_size[node->immediate]);
  });
  return known;
}

Affine Kernel::start_of(const Node& access, Affines& affines) const {
  const auto offset = static_cast<std::int64_t>(access.access.offset);
  if (const auto index = affines.at(access.operands[0], facts_.at(&access));
      index && access.access.scale <= INT32_MAX / 16)
    return add({{}, offset, offset}, *index, static_cast<std::int64_t>(access.access.scale));
  return {{}, 0, static_cast<std::int64_t>(bindings[access.access.root].range.size())};
}

void Kernel::visit(const Region& region, double count, bool is_in_loop) {
  for (const Node* node : region) {
    ++size_;
    work_ += count * weight_of(*node, affines_, facts_.at(node));
    if (accesses_memory(node->op) && code->roots[node->access.root].space == Space::Global) {
      touch_numbers_[node] = touches_.size();
      const auto bytes = static_cast<std::int64_t>(size_bytes(accessed_type(*node)) * accessed_count(*node));
      touches_.push_back({node, start_of(*node, affines_), bytes, count, is_in_loop});
    }
    const bool is_check = info(node->op).effects == Effects::Fault;
    if (is_check && is_proven(*node)) passing_.insert(node);
    if (risk_ == nullptr && (node->op == Op::Fail || (is_check && !always_passes(*node)))) risk_ = node;
    if (obstacle_.empty()) note_obstacle(*node);
    const bool is_loop = node->op == Op::Loop;
    const double turns = is_loop ? passes::turns_of(*node, facts_, ranges_) : 1;
    for (const Region& inner : node->regions) visit(inner, count * turns, is_in_loop || is_loop);
  }
}

void Kernel::note_obstacle(const Node& node) {
  const bool is_plain = node.op == Op::Store || node.op == Op::Prefetch ||
                        (node.op == Op::Atomic && node.atomic.order == abi::Order::relaxed);
  const bool is_joint = node.op == Op::GridBarrier || node.op == Op::MmaF16 || node.op == Op::MmaBF16;
  if (!is_joint && (info(node.op).effects != Effects::Write || is_plain)) return;
  obstacle_ = fmt::format(
      "has {} at {}", is_atomic(node.op) ? "an atomic that orders items" : fmt::format("a '{}'", info(node.op).text),
      line_of(node));
}

/// `arrivals` has the state at the end of each construct that something has left so far, and under null, the
/// function's.
void Kernel::follow_stores(const Region& region, Stored state, std::map<const Node*, Stored>& arrivals) {
  for (const Node* node : region) {
    if (const Touch* store = touch(*node); store != nullptr && store->writes()) {
      if (store->is_in_loop ||
          std::ranges::any_of(state.perhaps, [&](const Touch* old) { return may_overlap(*old, *store); }))
        written_twice_.insert(store->root());
      state.perhaps.insert(store);
      if (const auto cell = store->cell()) state.certainly.insert(*cell);
    }
    if (node->op == Op::Exit || node->op == Op::Return) {
      const auto [arrival, is_first] = arrivals.try_emplace(node->target, state);
      std::erase_if(arrival->second.certainly, [&](const Cell& cell) { return !state.certainly.contains(cell); });
      arrival->second.perhaps.insert(state.perhaps.begin(), state.perhaps.end());
    }
    for (const Region& inner : node->regions) follow_stores(inner, state, arrivals);
    if (!is_construct(node->op)) continue;
    const auto after = arrivals.find(node);
    if (after == arrivals.end()) return;
    state = std::move(after->second);
  }
}

std::vector<Touch> Kernel::touches(std::uint32_t root) const {
  std::vector<Touch> found;
  std::ranges::copy_if(touches_, std::back_inserter(found), [&](const Touch& touch) { return touch.root() == root; });
  return found;
}

const Touch* Kernel::touch(const Node& node) const {
  const auto found = touch_numbers_.find(&node);
  return found != touch_numbers_.end() ? &touches_[found->second] : nullptr;
}

std::vector<Touch> Kernel::touches_along(std::uint32_t root, std::size_t axis) const {
  Affines affines(ranges_, extent, {axis == 0, axis == 1, axis == 2});
  std::vector<Touch> found = touches(root);
  for (Touch& touch : found) touch.start = start_of(*touch.node, affines);
  return found;
}

bool Kernel::reads(std::uint32_t root) const {
  return std::ranges::any_of(touches_, [&](const Touch& touch) { return touch.root() == root && touch.reads(); });
}

bool Kernel::writes(std::uint32_t root) const {
  return std::ranges::any_of(touches_, [&](const Touch& touch) { return touch.root() == root && touch.writes(); });
}

runtime::Range Kernel::covered(std::uint32_t root) const {
  std::optional<Affine> run;  // Of an item's first cells that follow one another.
  for (const Cell& cell : certain_) {
    if (cell.root != root) continue;
    if (!run) run = Affine{cell.slopes, cell.offset, cell.offset};
    if (cell.slopes == run->slopes && cell.offset <= run->high) run->high = std::max(run->high, cell.end());
  }
  if (!run) return {};
  std::int64_t span = run->high - run->low;
  for (const std::size_t axis : axes_by_slope(run->slopes, extent)) {
    if (std::abs(run->slopes[axis]) != span) return {};
    span *= static_cast<std::int64_t>(extent[axis]);
  }
  const passes::Range bytes = run->over(extent);
  return bytes.low < 0 ? runtime::Range{}
                       : runtime::Range{static_cast<std::size_t>(bytes.low), static_cast<std::size_t>(bytes.high)};
}

bool Kernel::writes_once(std::uint32_t root) const {
  return !reads(root) && !written_twice_.contains(root) && items_keep_apart(touches(root), extent);
}

bool Kernel::is_proven(const Node& check) const {
  const passes::Place place = facts_.at(&check);
  if (check.op != Op::Check) return ranges_.at(check.operands[0], place).low == 1;
  if (ranges_.proves(Op::ULt, check.operands[0], check.operands[1], place)) return true;
  const passes::Range index = range_at(check.operands[0], place);
  return index.low >= 0 && index.high < ranges_.at(check.operands[1], place).low;
}

passes::Range Kernel::range_at(const Node* value, passes::Place place) const {
  const passes::Range range = ranges_.at(value, place);
  const std::optional<Affine> form = form_at(value, place);
  const passes::Range other = form ? form->over(extent) : range;
  const passes::Range both{std::max(range.low, other.low), std::min(range.high, other.high)};
  return both.low <= both.high ? both : range;
}

std::string Kernel::line_of(const Node& node) const {
  if (node.location.line == 0) return "an unknown line";
  const std::string& path = code->files[node.location.file];
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), node.location.line);
}

std::string Kernel::describe(const Touch& touch) const {
  const std::string name = fmt::format("'{}'", code->roots[touch.root()].name);
  return touch.node->location.line != 0 ? name + " at " + line_of(*touch.node) : name;
}

}  // namespace dc::fusion
