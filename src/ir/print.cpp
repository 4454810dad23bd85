#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "ir/keywords.hpp"
#include "ir/text.hpp"

namespace dc::ir {
namespace {

using namespace keywords;

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
      quoted += c;
    } else {
      quoted += fmt::format("\\{:02x}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '"';
}

/// Makes labels that differ: a number for no name, and otherwise the name, with a suffix from its second use on.
class Labels {
 public:
  std::string next(const std::string& name) {
    const unsigned earlier = uses_[name]++;
    if (name.empty()) return std::to_string(earlier);
    const std::string stem = !is_digit(name[0]) && std::ranges::all_of(name, is_word) ? name : quote(name);
    return earlier == 0 ? stem : fmt::format("{}.{}", stem, earlier);
  }

 private:
  std::unordered_map<std::string, unsigned> uses_;
};

template <class T, class Bits>
std::string real(Bits bits) {
  const auto value = std::bit_cast<T>(bits);
  return std::isnormal(value) || Bits{bits << 1U} == 0 ? fmt::format("{}", value) : fmt::format("{:#x}", bits);
}

std::string literal(const Node& node) {
  if (node.type == Type::F32) return real<float>(static_cast<std::uint32_t>(node.immediate));
  if (node.type == Type::F64) return real<double>(node.immediate);
  return is_float(node.type) ? fmt::format("{:#x}", node.immediate) : std::to_string(node.signed_value());
}

bool has_immediate(const Node& node) {
  using enum Op;
  return node.immediate != 0 || (node.op >= Argument && node.op <= Extent) || node.op == BoxBegin ||
         node.op == BoxEnd || (node.op >= Check && node.op <= Print) || node.op == Fail || is_named_barrier(node.op) ||
         is_mma(node.op);
}

class Printer {
 public:
  explicit Printer(const Function& fn) : fn_(fn), labels_(fn.node_count()), far_targets_(fn.node_count()) {}

  std::string run() {
    write("{} {}", spell(kinds, fn_.kind), quote(fn_.name));
    if (!fn_.params.empty()) write(" ({})", definitions(fn_.params));
    if (fn_.argument_bytes != 0) write(" arguments {}", fn_.argument_bytes);
    write("{}{}{}", fn_.fast_math ? " fast_math" : "", fn_.guarded ? " guarded" : "", fn_.rebuilt ? " rebuilt" : "");
    for (const auto& [name, choice] : choice_names) {
      if (fn_.choices.*choice != 0) write(" {} {}", name, fn_.choices.*choice);
    }
    write(" {{\n");
    for (const std::string& file : fn_.files) write("  file {}\n", quote(file));
    for (const Root& each : fn_.roots) root(each);
    for (std::size_t i = 0; i < fn_.sites.size(); ++i) site(i, fn_.sites[i]);
    find_far_targets(fn_.body, nullptr);
    region(fn_.body, nullptr, 1);
    return out_ + "}\n";
  }

 private:
  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Arguments>(arguments)...);
  }

  void root(const Root& root) {
    write("  root @{} {} bytes {} align {}", roots_.emplace_back(root_labels_.next(root.name)),
          spell(spaces, root.space), root.element_bytes, root.alignment);
    if (root.sizing != abi::Sizing::fixed) write(" sizing {}", spell(sizings, root.sizing));
    if (root.space == Space::Global || root.argument_offset != 0) write(" at {}", root.argument_offset);
    if (!root.data.empty()) write(" data {:02x}", fmt::join(root.data, ""));
    out_ += '\n';
  }

  void site(std::size_t index, const Site& site) {
    write("  site #{} {} {}", index, spell(site_kinds, site.kind), quote(site.text));
    if (!site.types.empty()) write(" types {}", quote(site.types));
    if (site.location != Location{}) location(site.location);
    out_ += '\n';
  }

  void location(Location at) { at.file == 0 ? write(" !{}", at.line) : write(" !{}:{}", at.file, at.line); }

  /// Only a construct that is the target of a jump from a deeper one needs a label.
  void find_far_targets(const Region& region, const Node* owner) {
    for (const Node* node : region) {
      if (node->target != nullptr && node->target != owner) far_targets_[node->target->id] = true;
      for (const Region& inner : node->regions) find_far_targets(inner, node);
    }
  }

  std::string definition(const Node& node) {
    labels_[node.id] = value_labels_.next(node.name);
    return fmt::format("%{}: {}", labels_[node.id], name(node.type));
  }

  std::string definitions(const std::vector<Node*>& nodes) {
    std::string text;
    for (const Node* node : nodes) text += (text.empty() ? "" : ", ") + definition(*node);
    return text;
  }

  [[nodiscard]] std::string label(const Node& node) const {
    return node.id < labels_.size() && !labels_[node.id].empty() ? labels_[node.id] : "?";
  }

  [[nodiscard]] std::string use(const Node& node) const {
    if (!node.is_constant()) return '%' + label(node);
    if (node.type == Type::Bool) return node.immediate != 0 ? "true" : "false";
    return fmt::format("{}:{}", literal(node), name(node.type));
  }

  void access(const Node& node) {
    const Access& at = node.access;
    write(" @{}[{}", at.root < roots_.size() ? roots_[at.root] : "?", use(*node.operands[0]));
    if (at.scale != 1) write(" * {}", at.scale);
    if (at.offset != 0) write(" + {}", static_cast<std::int64_t>(at.offset));
    write("] align {}", at.alignment);
  }

  void operands(const Node& node) {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (i == 0 && accesses_memory(node.op)) {
        access(node);
        continue;
      }
      out_ += i == 0 ? " " : ", ";
      if (i < node.params.size()) write("{} = ", definition(*node.params[i]));
      out_ += use(*node.operands[i]);
    }
  }

  void statement(const Node& node, const Node* owner, std::size_t depth) {
    out_.append(2 * depth, ' ');
    if (node.type != Type::Void) write("{} = ", definition(node));
    if (!node.results.empty()) write("{} = ", definitions(node.results));
    out_ += info(node.op).text;
    if (far_targets_[node.id]) write(" ^{}", labels_[node.id] = std::to_string(construct_count_++));
    if (node.target != nullptr && node.target != owner) write(" ^{}", label(*node.target));
    if (node.no_wrap) out_ += " no_wrap";
    if (node.op == Op::Atomic) write(" {}", spell(atomic_ops, node.atomic.op));
    if (is_ordered(node.op)) write(" {} {}", spell(orders, node.atomic.order), spell(scopes, node.atomic.scope));
    if (has_immediate(node)) write(" #{}", node.immediate);
    if (node.op == Op::Ptx) write(" {}", quote(node.text));
    operands(node);
    if (node.location != location_) location(location_ = node.location);
    for (std::size_t i = 0; i < node.regions.size(); ++i) {
      const Region& inner = node.regions[i];
      if (i == 1 && inner.size() == 1 && is_implied(*inner[0], &node)) break;
      out_ += i == 0 ? " {\n" : " else {\n";
      region(inner, &node, depth + 1);
      out_.append(2 * depth, ' ') += '}';
    }
    out_ += '\n';
  }

  /// A closing brace stands for a plain exit. Such an exit has no line of its own.
  static bool is_implied(const Node& node, const Node* owner) {
    return node.op == Op::Exit && node.target == owner && node.operands.empty();
  }

  void region(const Region& nodes, const Node* owner, std::size_t depth) {
    for (const Node* node : nodes) {
      if (!is_implied(*node, owner)) statement(*node, owner, depth);
    }
  }

  const Function& fn_;
  std::string out_;
  Labels value_labels_;
  Labels root_labels_;
  std::vector<std::string> labels_;
  std::vector<std::string> roots_;
  std::vector<bool> far_targets_;
  unsigned construct_count_ = 0;
  Location location_;
};

}  // namespace

std::string print(const Function& fn) { return Printer(fn).run(); }

}  // namespace dc::ir
