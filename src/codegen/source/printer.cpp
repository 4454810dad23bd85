#include "codegen/source/printer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/source/lowering.hpp"

namespace dc::source {
namespace {

using namespace ir;

constexpr std::string_view launch_words =
    "typedef struct { u64 extent[3], first_group[3], shared_bytes; } dc_launch;\n";

constexpr std::string_view report = R"(
DC_FUNCTION void dc_report(DC_GLOBAL char* claim, DC_GLOBAL char* fault, u64 site, u64 index, u64 extent,
                           u64 x, u64 y, u64 z) {
  if (*(DC_GLOBAL volatile u32*)claim != 0 || dc_exchange((DC_GLOBAL u32*)claim, 1u) != 0) return;
  DC_GLOBAL u64* words = (DC_GLOBAL u64*)fault;
  words[0] = site, words[1] = x, words[2] = y, words[3] = z, words[4] = index, words[5] = extent;
}
)";

constexpr std::string_view print = R"(
DC_FUNCTION void dc_print(DC_GLOBAL char* log_words, const u64* words, u32 count) {{
  if (*(DC_GLOBAL volatile u32*)log_words >= {0}u) return;
  const u32 at = 1 + dc_add((DC_GLOBAL u32*)log_words, count);
  for (u32 i = 0; i < count && at + i < {0}u; ++i) ((DC_GLOBAL u64*)log_words)[at + i] = words[i];
}}
)";

/// Prints what surrounds an entry's statements.
class EntryPrinter {
 public:
  EntryPrinter(const Function& fn, const Target& target, const Program& program, std::vector<std::string_view>& helpers)
      : fn_(fn),
        target_(target),
        dialect_(*target.dialect),
        program_(program),
        values_(fn, target, program.interface.has(Pointer::arguments), helpers),
        used_(used_roots(fn)),
        written_(fn.roots.size()) {
    walk(fn.body, [&](const Node* node) {
      synchronizes_ |= info(node->op).effects == Effects::Group || node->op == Op::SubgroupBarrier ||
                       node->op == Op::Fence || is_named_barrier(node->op) ||
                       (node->op == Op::Phase && !node->results.empty());
      if (writes_memory(node->op) || is_atomic(node->op)) written_[node->access.root] = true;
    });
  }

  [[nodiscard]] bool uses(std::uint32_t root) const { return used_[root]; }

  [[nodiscard]] std::string table(std::uint32_t index) const {
    const Root& root = fn_.roots[index];
    std::string text = fmt::format("{} u8 {}[{}] __attribute__((aligned(16))) = {{", dialect_.table,
                                   values_.root(index), padded(root.element_bytes));
    for (std::size_t i = 0; i < root.data.size(); ++i)
      text += fmt::format("{}{},", i % 32 == 0 ? "\n  " : "", root.data[i]);
    return text + (root.data.empty() ? "0};\n" : "\n};\n");
  }

  std::string run(const Entry& entry) {
    parameters_ = {"const dc_launch launch"};
    if (program_.interface.passes_arguments()) {
      parameters_.emplace_back("const dc_arguments block");
      setup_ += "  const char* const arguments = (const char*)&block;\n";
    }
    for (const Pointer& each : program_.interface.pointers) pointer(each);
    group_memory();
    private_memory();
    return fmt::format("\n{} {}(\n    {}) {{\n{}{}}}\n", dialect_.entry, entry.name, fmt::join(parameters_, ",\n    "),
                       setup_, print_statements(fn_, target_, values_));
  }

 private:
  void pointer(Pointer pointer) {
    constexpr std::array<std::string_view, 6> names{"", "arguments", "claim", "fault", "log_words", "meeting"};
    const bool is_buffer = pointer.kind == Pointer::buffer;
    const std::string name = is_buffer ? values_.root(pointer.root) : std::string(names[pointer.kind]);
    const bool read_only = is_buffer ? !written_[pointer.root] : pointer.kind == Pointer::arguments;
    // A compiler may move the accesses through a restricted pointer across a barrier or a fence.
    const bool restricted = is_buffer ? fn_.guarded && (read_only || !synchronizes_) : read_only;
    parameters_.push_back(fmt::format("{}{}char* {}{}", values_.qualifier(Space::Global), read_only ? "const " : "",
                                      restricted ? dialect_.restricted : "", name));
    if (!dialect_.passes_offsets) return;
    parameters_.back() += fmt::format(", const u64 {}_offset", name);
    setup_ += fmt::format("  {0} += {0}_offset;\n", name);
  }

  void group_memory() {
    const GroupMemory& layout = program_.group_memory;
    if (!layout.used()) return;
    if (!dialect_.group_memory_parameter.empty()) parameters_.emplace_back(dialect_.group_memory_parameter);
    if (!dialect_.group_memory_declaration.empty()) setup_ += fmt::format("  {}\n", dialect_.group_memory_declaration);
    if (layout.size.bytes_per_item != 0) {
      setup_ += fmt::format("  const u32 slots = ({} * {} * {} + 15) / 16 * 16;\n", group_size(0), group_size(1),
                            group_size(2));
    }
    for (const auto& [root, start] : layout.arrays) {
      setup_ += fmt::format("  {0}char* const {1} = ({0}char*)group_memory + {2}{3};\n",
                            values_.qualifier(Space::Group), values_.root(root), start.fixed_bytes,
                            start.bytes_per_item == 0 ? "" : fmt::format(" + {} * slots", start.bytes_per_item));
    }
  }

  std::string group_size(std::uint64_t axis) {
    Node query;
    static_cast<Attributes&>(query) = {.op = Op::GroupSize, .type = Type::I32, .immediate = axis};
    return values_.spell(query);
  }

  void private_memory() {
    for (std::uint32_t i = 0; i < fn_.roots.size(); ++i) {
      const Root& root = fn_.roots[i];
      if (!used_[i] || root.space != Space::Private) continue;
      const Type type = values_.variable_type(i);
      setup_ += type != Type::Void
                    ? fmt::format("  {} {} = 0;\n", Expressions::type(type), values_.root(i))
                    : fmt::format("  char {}[{}] __attribute__((aligned({})));\n", values_.root(i),
                                  padded(root.element_bytes), std::min(root.alignment, widest_access_bytes));
    }
  }

  const Function& fn_;
  const Target& target_;
  const Dialect& dialect_;
  const Program& program_;
  Expressions values_;
  std::vector<bool> used_;
  std::vector<bool> written_;
  bool synchronizes_ = false;
  std::vector<std::string> parameters_;
  std::string setup_;
};

}  // namespace

std::vector<bool> used_roots(const Function& fn) {
  std::vector<bool> used(fn.roots.size());
  walk(fn.body, [&](const Node* node) {
    if (accesses_memory(node->op)) used[node->access.root] = true;
  });
  return used;
}

std::uint64_t padded(std::uint64_t bytes) {
  return std::max<std::uint64_t>(1, (bytes + widest_access_bytes - 1) / widest_access_bytes) * widest_access_bytes;
}

std::string print_program(const Program& program, std::span<const Function> bodies, const Target& target) {
  std::vector<std::string_view> helpers;
  std::string tables;
  std::string entries;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    EntryPrinter printer(bodies[i], target, program, helpers);
    for (std::uint32_t root = 0; root < bodies[i].roots.size(); ++root) {
      if (bodies[i].roots[root].space != Space::Constant || !printer.uses(root)) continue;
      const std::string table = printer.table(root);
      if (tables.find(table) == std::string::npos) tables += table;
    }
    entries += printer.run(program.entries[i]);
  }
  const Interface& interface = program.interface;
  std::string out = fmt::format("{}{}{}", target.dialect->prelude, fmt::join(helpers, ""), launch_words);
  if (interface.passes_arguments()) {
    out += fmt::format("typedef struct {{ u64 words[{}]; }} dc_arguments;\n", interface.argument_bytes / 8);
  }
  if (interface.has(Pointer::fault)) out += report;
  if (interface.has(Pointer::log)) out += fmt::format(print, log_words);
  return out + tables + entries;
}

}  // namespace dc::source
