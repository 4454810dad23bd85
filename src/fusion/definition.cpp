#include "fusion/definition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace dc::fusion {
namespace {

using namespace ir;
using passes::Range;

constexpr Range word{-small_limits::count, small_limits::count};
constexpr int deepest_sum = 12;

/// The bytes between a definition's items on each axis, and how many there are.
struct Lattice {
  Slopes slopes;
  Triple extent;
};

/// A load's address, as a sum of multiples of values that it takes for unknowns.
class Sum {
 public:
  struct Term {
    const Node* value;
    std::int64_t bytes;
    Range range;
  };

  /// It looks `depth` steps into the index.
  Sum(const Kernel& reader, const Touch& load, int depth) : reader_(reader), place_(reader.facts().at(load.node)) {
    const Access& access = load.node->access;
    constant = static_cast<std::int64_t>(access.offset);
    add(load.node->operands[0], static_cast<std::int64_t>(access.scale), depth);
    if (depth != 0 || terms.empty()) return;
    // Whatever else is known of an index, it has passed its check.
    const auto last = static_cast<std::int64_t>(reader.bindings[load.root()].range.size()) - load.size_bytes - constant;
    terms[0].range = {std::max<std::int64_t>(terms[0].range.low, 0),
                      std::min(terms[0].range.high, last / terms[0].bytes)};
  }

  [[nodiscard]] bool is_small() const {
    return !overflows_ && std::ranges::all_of(terms, [](const Term& term) {
      return term.range.within(word) && term.range.low <= term.range.high;
    });
  }

  std::vector<Term> terms;
  std::int64_t constant = 0;

 private:
  void add(const Node* value, std::int64_t bytes, int depth) {
    const Range range = reader_.range_at(value, place_);
    overflows_ |=
        !Range{bytes, bytes}.within({-INT32_MAX / 16, INT32_MAX / 16}) || (range.is_point() && !range.within(word));
    if (overflows_ || bytes == 0) return;
    if (range.is_point()) {
      constant += bytes * range.low;
    } else if (depth == 0 || !split(*value, bytes, depth - 1)) {
      terms.push_back({value, bytes, range});
    }
  }

  bool split(const Node& value, std::int64_t bytes, int depth) {
    if (!is_pure(value.op) || value.operands.empty() || !is_integer(value.operands[0]->type)) return false;
    const Node* x = value.operands[0];
    const Node* y = value.operands.back();
    const Range first = reader_.range_at(x, place_);
    const Range second = reader_.range_at(y, place_);
    if (value.op == Op::SExt || (value.op == Op::ZExt && first.low >= 0) ||
        (value.op == Op::Trunc && first.within(Range::of(value.type))))
      return add(x, bytes, depth), true;
    const std::optional<Affine> form = reader_.form_at(&value, place_);  // It has slopes only if nothing wrapped.
    if (!reader_.ranges().never_wraps(&value) && (!form || form->is_flat())) return false;
    if (value.op == Op::Add || value.op == Op::Sub)
      return add(x, bytes, depth), add(y, value.op == Op::Add ? bytes : -bytes, depth), true;
    if (value.op == Op::Mul && second.is_point() && second.within(word)) return add(x, bytes * second.low, depth), true;
    if (value.op == Op::Mul && first.is_point() && first.within(word)) return add(y, bytes * first.low, depth), true;
    if (value.op == Op::Shl && second.is_point() && second.within({0, 30}))
      return add(x, bytes * (std::int64_t{1} << second.low), depth), true;
    return false;
  }

  const Kernel& reader_;
  passes::Place place_;
  bool overflows_ = false;
};

/// Shares out a sum, which counts from the first item's first cell, among the axes. Returns the bytes that are left.
std::optional<std::int64_t> share_out(const Sum& sum, const Lattice& lattice, std::array<Coordinate, 3>& ids) {
  std::vector<std::size_t> axes = axes_by_slope(lattice.slopes, lattice.extent);
  std::ranges::reverse(axes);
  std::array<Range, 3> spans{};
  std::int64_t least = sum.constant;
  ids = {};
  for (const Sum::Term& term : sum.terms) {
    const auto axis =
        std::ranges::find_if(axes, [&](std::size_t each) { return term.bytes % lattice.slopes[each] == 0; });
    if (axis == axes.end()) return std::nullopt;
    const std::int64_t factor = term.bytes / lattice.slopes[*axis];
    const auto [low, high] = std::minmax({factor * term.range.low, factor * term.range.high});
    ids[*axis].terms.emplace_back(term.value, factor);
    spans[*axis] = {spans[*axis].low + low, spans[*axis].high + high};
    if (!spans[*axis].within(word)) return std::nullopt;
    least += low * lattice.slopes[*axis];
  }
  if (least < 0) return std::nullopt;
  for (const std::size_t axis : axes) {
    const std::int64_t first = least / lattice.slopes[axis];
    least %= lattice.slopes[axis];
    ids[axis].constant = first - spans[axis].low;
    if (std::abs(ids[axis].constant) > word.high ||
        std::cmp_greater_equal(first + spans[axis].high - spans[axis].low, lattice.extent[axis]))
      return std::nullopt;
  }
  return least;
}

/// The same items on one axis, if their rows have no gaps between them.
std::optional<Lattice> numbered(const Lattice& lattice) {
  const std::vector<std::size_t> axes = axes_by_slope(lattice.slopes, lattice.extent);
  if (axes.size() < 2 || std::cmp_greater(volume(lattice.extent), word.high)) return std::nullopt;
  std::int64_t bytes = lattice.slopes[axes[0]];
  for (const std::size_t axis : axes) {
    if (lattice.slopes[axis] != bytes) return std::nullopt;
    bytes *= static_cast<std::int64_t>(lattice.extent[axis]);
  }
  return Lattice{{lattice.slopes[axes[0]], 0, 0}, {volume(lattice.extent), 1, 1}};
}

}  // namespace

std::string why_not_definition(const Kernel& kernel) {
  if (kernel.is_grid()) return "runs whole groups";
  if (const Node* risk = kernel.risk()) return fmt::format("may fault at {}", kernel.line_of(*risk));
  for (const Touch& touch : kernel.touches()) {
    if (!touch.writes()) continue;
    if (kernel.reads(touch.root())) return fmt::format("updates {}", kernel.describe(touch));
    const std::optional<Cell> cell = touch.cell();
    const auto is_alike = [&](const Touch& other) {
      const std::optional<Cell> theirs = other.cell();
      return theirs && (theirs == cell || theirs->end() <= cell->offset || cell->end() <= theirs->offset);
    };
    const std::vector<Touch> all = kernel.touches(touch.root());
    if (!cell || touch.is_in_loop || !kernel.certain().contains(*cell) || std::ranges::min(cell->slopes) < 0 ||
        !std::ranges::all_of(all, is_alike) || !items_keep_apart(all, kernel.extent)) {
      return fmt::format("does not simply give each item its own element of {}", kernel.describe(touch));
    }
  }
  return {};
}

std::optional<std::uint32_t> root_behind(const Kernel& writer, const Kernel& reader, const Touch& load) {
  for (const Touch& store : writer.touches()) {
    if (store.writes() && writer.bindings[store.root()].overlaps(reader.bindings[load.root()])) return store.root();
  }
  return std::nullopt;
}

std::optional<Source> locate(const Kernel& definition, std::uint32_t root, const Kernel& reader, const Touch& load) {
  const auto first = std::ranges::find(definition.certain(), root, &Cell::root);
  if (load.node->op != Op::Load || first == definition.certain().end()) return std::nullopt;
  const auto begin_of = [](const Kernel& kernel, std::uint32_t each) {
    return static_cast<std::int64_t>(kernel.bindings[each].range.begin);
  };
  const auto attempt = [&](const Lattice& lattice, int depth, bool is_numbered) -> std::optional<Source> {
    Sum sum(reader, load, depth);
    sum.constant += begin_of(reader, load.root()) - begin_of(definition, root) - first->offset;
    Source source{&definition, *first, {}, is_numbered};
    const std::optional<std::int64_t> rest = sum.is_small() ? share_out(sum, lattice, source.ids) : std::nullopt;
    const auto cell = std::ranges::find_if(definition.certain(), [&](const Cell& each) {
      return rest && each.root == root && each.offset == first->offset + *rest &&
             each.end() == each.offset + load.size_bytes;
    });
    if (cell == definition.certain().end()) return std::nullopt;
    source.cell = *cell;
    return source;
  };
  const Lattice lattice{first->slopes, definition.extent};
  for (const int depth : {0, deepest_sum}) {
    if (auto source = attempt(lattice, depth, false)) return source;
  }
  const std::optional<Lattice> flat = numbered(lattice);
  return flat ? attempt(*flat, 0, true) : std::nullopt;
}

Ids emit_ids(Assembly& assembly, Splice& reader, const Source& source) {
  Builder& b = assembly.builder();
  const auto exactly = [&](Op op, Node* x, Node* y) {
    return b.emit({.op = op, .type = Type::I32, .no_wrap = true}, {x, y});
  };
  Ids ids{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Node* sum = b.i32(0);
    for (const auto& [value, factor] : source.ids[axis].terms)
      sum = exactly(Op::Add, sum, exactly(Op::Mul, b.resize(reader.value(value), Type::I32), assembly.number(factor)));
    ids[axis] = exactly(Op::Add, sum, assembly.number(source.ids[axis].constant));
  }
  if (!source.is_numbered) return ids;
  Node* rest = std::exchange(ids[0], b.i32(0));
  for (const std::size_t axis : axes_by_slope(source.cell.slopes, source.definition->extent)) {
    Node* count = assembly.number(static_cast<std::int64_t>(source.definition->extent[axis]));
    ids[axis] = b.apply(Op::URem, {rest, count});
    rest = b.apply(Op::UDiv, {rest, count});
  }
  return ids;
}

Cells evaluate(Assembly& assembly, const Kernel& definition, Forwarder::Options options) {
  // As a stored constant does, a constant id must stay hidden from a device's compiler.
  for (Node*& id : options.ids) id = id->is_constant() ? assembly.parameter(id->type, id->immediate) : id;
  options.drops_stores = true;
  Forwarder::Memory memory;
  Forwarder(assembly, definition, memory, std::move(options)).emit();
  Cells values;
  for (const Cell& cell : definition.certain())
    values[cell] = memory.known.at({assembly.buffer_root(definition, cell.root), cell.slopes, cell.offset, cell.type});
  return values;
}

}  // namespace dc::fusion
