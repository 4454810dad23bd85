#include "fusion/tile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace dc::fusion {
namespace {

using namespace ir;

/// By the count of axes. A row of a tile is a whole subgroup, and each item of a group runs four of the last stage's.
constexpr std::array<Triple, 3> tile_shapes{{{1024, 1, 1}, {32, 32, 1}, {32, 8, 4}}};
constexpr std::int64_t widest_halo = 512;
/// More than this leaves too few groups on a multiprocessor to hide the waits at the barriers.
constexpr std::size_t most_group_bytes = std::size_t{32} << 10U;

/// Emits `body(k)` for each k below `count`, shared among the items of a group.
void share_among_group(Builder& b, std::uint64_t count, const std::function<void(Node*)>& body) {
  Node* loop = b.construct(Op::Loop, {b.emit(Op::LocalId, Type::I32)});
  b.fill(loop, 0, [&] {
    Node* k = loop->params[0];
    b.when(b.with(Op::SLt, k, static_cast<std::int64_t>(count)), [] {}, [&] { b.exit(loop); });
    body(k);
    b.repeat(loop, {b.with(Op::Add, k, Tiling::group_items)});
  });
}

}  // namespace

Tiling::Tiling(std::vector<SharedKernel> stages, std::size_t group_memory_bytes) {
  for (SharedKernel& kernel : stages) stages_.push_back({std::move(kernel)});
  const Kernel& last = *stages_.back().kernel;
  tile_ = tile_shapes[outer_axis(last.extent)];
  stages_.back().halo.emplace();
  if (last.is_grid()) problem_ = "its reader runs whole groups";
  if (const Node* risk = last.risk()) problem_ = fmt::format("its reader may fault at {}", last.line_of(*risk));
  if (std::cmp_greater(((last.extent[0] / tile_[0]) + 1) * group_items, small_limits::count))
    problem_ = "its rows are too long";

  std::size_t bytes = 0;
  for (std::size_t i = stages_.size(); i-- > 0 && problem_.empty();) {
    Stage& stage = stages_[i];
    for (std::size_t j = 0; j < i && problem_.empty(); ++j)
      problem_ = find_sources(*stages_[j].kernel, *stage.kernel, stage.sources);
    if (problem_.empty()) problem_ = add_halos(stage);
    if (!problem_.empty() || stage.kernel.get() == &last) continue;
    for (const Cell& cell : stage.kernel->certain()) bytes += size_bytes(cell.type) * volume(size_of(stage));
  }
  if (problem_.empty() && bytes > std::min(group_memory_bytes / 2, most_group_bytes))
    problem_ = fmt::format("the tiles would take {} bytes of group memory", bytes);
}

std::string Tiling::add_halos(const Stage& reader) {
  if (!reader.halo) return "nothing reads it";
  const Kernel& kernel = *reader.kernel;

  for (const auto& [load, source] : reader.sources) {
    std::array<passes::Range, 3> halo = *reader.halo;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      std::optional<Affine> offset = Affine{{}, source.ids[axis].constant, source.ids[axis].constant};
      offset->slopes[axis] = kernel.extent[axis] > 1 ? -1 : 0;
      for (const auto& [value, factor] : source.ids[axis].terms) {
        const std::optional<Affine> term = kernel.form_at(value, kernel.facts().at(load));
        offset = offset && term ? std::optional(add(*offset, *term, factor)) : std::nullopt;
      }
      if (source.is_numbered || !offset || !offset->is_flat() || offset->low < -widest_halo ||
          offset->high > widest_halo)
        return fmt::format("the read of {} is not of a near neighbour", kernel.describe(*kernel.touch(*load)));
      halo[axis] = {halo[axis].low + offset->low, halo[axis].high + offset->high};
    }
    auto& theirs =
        std::ranges::find(stages_, source.definition, [](const Stage& stage) { return stage.kernel.get(); })->halo;
    for (std::size_t axis = 0; axis < 3 && theirs; ++axis)
      halo[axis] = {std::min(halo[axis].low, (*theirs)[axis].low), std::max(halo[axis].high, (*theirs)[axis].high)};
    theirs = halo;
  }
  return {};
}

Triple Tiling::size_of(const Stage& stage) const {
  Triple size = tile_;
  for (std::size_t axis = 0; axis < 3 && stage.halo; ++axis)
    size[axis] += (*stage.halo)[axis].high - (*stage.halo)[axis].low;
  return size;
}

double Tiling::repeats() const {
  return static_cast<double>(volume(size_of(stages_.front()))) / static_cast<double>(volume(tile_));
}

SharedKernel Tiling::build() const {
  std::vector<const Kernel*> parts;
  parts.reserve(stages_.size());
  for (const Stage& stage : stages_) parts.push_back(stage.kernel.get());
  const Kernel& last = *parts.back();
  Assembly assembly(last, parts);
  Builder& b = assembly.builder();
  b.function().kind = Kind::Grid;
  assembly.launch().group_size = {group_items, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis)
    assembly.launch().extent[axis] = (last.extent[axis] + tile_[axis] - 1) / tile_[axis];

  const auto origin = [&](const Stage& stage, std::size_t axis) {
    Node* corner = b.with(Op::Mul, b.emit(Op::GroupId, Type::I32, {}, axis), static_cast<std::int64_t>(tile_[axis]));
    return b.with(Op::Add, corner, stage.halo ? (*stage.halo)[axis].low : 0);
  };
  std::map<std::pair<const Kernel*, Cell>, Access> arrays;
  for (const Stage& stage : stages_) {
    const Kernel& kernel = *stage.kernel;
    const Triple size = size_of(stage);
    const auto supply = [&](Splice& reader, const Touch& load) -> Node* {
      const auto found = stage.sources.find(load.node);
      if (found == stage.sources.end()) return nullptr;
      const Source& source = found->second;
      const Stage& writer = stages_[std::ranges::find(parts, source.definition) - parts.begin()];
      const Ids ids = emit_ids(assembly, reader, source);
      Node* k = b.i32(0);
      for (std::size_t axis = 3; axis-- > 0;)
        k = b.add(b.with(Op::Mul, k, static_cast<std::int64_t>(size_of(writer)[axis])),
                  b.sub(ids[axis], origin(writer, axis)));
      return b.bitcast(b.load(source.cell.type, arrays.at({source.definition, source.cell}), k), load.node->type);
    };
    const auto run_item = [&](Node* k, const Ids& ids) {
      if (Forwarder::Memory memory; &kernel == &last)
        return Forwarder(assembly, kernel, memory, {.ids = ids, .supply = supply}).emit();
      for (const auto& [cell, value] : evaluate(assembly, kernel, {.ids = ids, .supply = supply})) {
        const std::uint64_t bytes = size_bytes(cell.type);
        const std::uint32_t root =
            b.function().add_root({kernel.code->roots[cell.root].name, Space::Group, bytes * volume(size), bytes});
        b.store(arrays[{&kernel, cell}] = {root, bytes, 0, bytes}, k, value);
      }
    };
    share_among_group(b, volume(size), [&](Node* k) {
      Ids ids{};
      Node* rest = k;
      Node* is_inside = b.boolean(true);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        ids[axis] = b.add(origin(stage, axis), b.with(Op::URem, rest, static_cast<std::int64_t>(size[axis])));
        rest = b.with(Op::UDiv, rest, static_cast<std::int64_t>(size[axis]));
        is_inside =
            b.both(is_inside, b.apply(Op::ULt, {ids[axis], assembly.parameter(Type::I32, kernel.extent[axis])}));
      }
      b.when(is_inside, [&] { run_item(k, ids); });
    });
    if (&kernel != &last) b.emit(Op::Barrier, Type::Void);
  }
  return assembly.finish();
}

}  // namespace dc::fusion
