#include "fusion/recompute.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusion/merge.hpp"

namespace dc::fusion {

using namespace ir;

std::string find_sources(const Kernel& definition, const Kernel& reader, Sources& sources) {
  if (const std::string why = why_apart(reader); !why.empty()) return "its reader " + why;
  for (const Touch& touch : reader.touches()) {
    const auto is_input = [&](const Touch& input) {
      return definition.bindings[input.root()].overlaps(reader.bindings[touch.root()]);
    };
    if (touch.writes() && std::ranges::any_of(definition.touches(), is_input))
      return fmt::format("its reader writes {}, which it uses", reader.describe(touch));
    const std::optional<std::uint32_t> root = root_behind(definition, reader, touch);
    if (!root) continue;
    const std::optional<Source> source = locate(definition, *root, reader, touch);
    if (!source)
      return fmt::format("which of its items the read of {} depends on is not known", reader.describe(touch));
    sources.emplace(touch.node, *source);
  }
  return {};
}

double work_to_recompute(const Kernel& reader, const Sources& sources) {
  constexpr double division_work = 10;
  double work = 0;
  std::set<std::pair<passes::Place, std::array<Coordinate, 3>>> items;
  for (const auto& [load, source] : sources) {
    if (items.emplace(passes::Facts::last_branch(reader.facts().at(load)), source.ids).second)
      work += reader.touch(*load)->count * (source.definition->work() + (source.is_numbered ? division_work : 0));
  }
  return work * reader.items();
}

SharedKernel recompute(const Kernel& definition, const Kernel& reader, const Sources& sources) {
  Assembly assembly(reader, std::array{&reader, &definition});
  std::map<std::pair<std::size_t, Ids>, Cells> items;  // One run gives all of an item's cells.
  const auto supply = [&](Forwarder& splice, const Touch& load) -> Node* {
    const auto source = sources.find(load.node);
    if (source == sources.end()) return nullptr;
    const Ids ids = emit_ids(assembly, splice, source->second);
    Cells& values = items[{splice.stretch(), ids}];
    if (values.empty()) values = evaluate(assembly, definition, {.ids = ids});
    return assembly.builder().bitcast(values.at(source->second.cell), load.node->type);
  };
  Forwarder::Memory memory;
  Forwarder(assembly, reader, memory, {.supply = supply}).emit();
  return assembly.finish();
}

}  // namespace dc::fusion
