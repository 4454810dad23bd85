#include "codegen/source/expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_set>

#include "ir/keywords.hpp"

namespace dc::source {

using namespace ir;

namespace {

constexpr std::size_t max_inline_length = 60;
constexpr std::size_t max_identifier_length = 40;

bool is_narrow(Type type) { return type == Type::I8 || type == Type::I16; }

/// Only binary and conditional operators are written with spaces outside brackets.
std::string parenthesize(const std::string& text) {
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (depth == 0 && (c == ' ' || c == '-')) return '(' + text + ')';
  }
  return text;
}

/// Empty for a value that has no portable literal.
template <class T, class Bits>
std::string real(Bits bits, std::string_view suffix) {
  const auto value = std::bit_cast<T>(bits);
  if (!std::isnormal(value) && Bits{bits << 1U} != 0) return {};
  const std::string digits = fmt::format("{}", value);
  return fmt::format("{}{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", suffix);
}

}  // namespace

std::string identifier(std::string_view name) {
  std::string text;
  for (const char c : name.substr(0, max_identifier_length)) {
    if (c == '_' || !keywords::is_word(c)) {
      if (!text.empty() && text.back() != '_') text += '_';
    } else if (!text.empty() || !keywords::is_digit(c)) {
      text += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
  }
  if (text.ends_with('_')) text.pop_back();
  return text;
}

Expressions::Expressions(const Function& fn, const Target& target, bool arguments_in_memory,
                         std::vector<std::string_view>& helpers)
    : fn_(fn),
      target_(target),
      arguments_in_memory_(arguments_in_memory),
      helpers_(helpers),
      texts_(fn.node_count()),
      inlined_(fn.node_count()),
      variables_(fn.roots.size()) {
  find_inline_values(fn.body, count_uses(fn));
  walk(fn.body, [&](const Node* node) {
    if (!accesses_memory(node->op)) return;
    const Root& root = fn.roots[node->access.root];
    const Type type = accessed_type(*node);
    std::optional<Type>& variable = variables_[node->access.root];
    const bool whole =
        root.space == Space::Private && root.element_bytes == size_bytes(type) && accessed_count(*node) == 1;
    variable = whole && variable.value_or(type) == type ? type : Type::Void;
  });
}

void Expressions::find_inline_values(const Region& region, const std::vector<std::uint32_t>& uses) {
  const std::unordered_set<const Node*> here(region.begin(), region.end());
  for (const Node* user : region) {
    for (const Node* value : user->operands) {
      inlined_[value->id] = uses[value->id] == 1 && here.contains(value) && is_pure(value->op) && value->name.empty() &&
                            (value->location == user->location || value->operands.empty());
    }
    for (const Region& inner : user->regions) find_inline_values(inner, uses);
  }
}

std::string Expressions::type(Type type) {
  const bool is_bits = is_integer(type) || type == Type::F16 || type == Type::BF16;
  return is_bits ? fmt::format("u{}", bit_width(type)) : std::string(ir::name(type));
}

std::string Expressions::vector_type(const Node& access) {
  const std::size_t count = accessed_count(access);
  return type(accessed_type(access)) + (count > 1 ? fmt::format("x{}", count) : "");
}

// A suffix keeps each name apart from the others, and from all keywords and macros.
std::string Expressions::root(std::uint32_t index) const {
  if (fn_.roots[index].space == Space::Arguments) return "arguments";
  const std::string stem = identifier(fn_.roots[index].name);
  if (const auto& data = fn_.roots[index].data; !data.empty()) {
    // Entries share tables but not their numbers.
    const std::size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(data.data()), data.size()});
    return fmt::format("{}_t{:x}", stem.empty() ? "table" : stem, hash);
  }
  return fmt::format("{}_r{}", stem.empty() ? "memory" : stem, index);
}

const std::string& Expressions::name(const Node& value) {
  const std::string stem = identifier(value.name);
  return texts_[value.id] = fmt::format("{}{}", stem.empty() ? "v" : stem + '_', variable_count_++);
}

std::string_view Expressions::qualifier(Space space) const {
  if (space == Space::Arguments && arguments_in_memory_) space = Space::Global;
  return target_.dialect->spaces[static_cast<std::size_t>(space)];
}

bool Expressions::defer(const Node& value, const std::string& text) {
  if (!inlined_[value.id] || text.size() > max_inline_length) return false;
  alias(value, text);
  return true;
}

std::string Expressions::literal(const Node& constant) const {
  const std::uint64_t bits = constant.immediate;
  if (constant.type == Type::Bool) return bits != 0 ? "true" : "false";
  const std::string_view suffix = bit_width(constant.type) == 64 ? target_.dialect->long_suffix : "u";
  std::string text = bits <= 0xffffff ? fmt::format("{}{}", bits, suffix) : fmt::format("{:#x}{}", bits, suffix);
  if (bit_width(constant.type) < 32) return fmt::format("({}){}", type(constant.type), bits);
  if (is_integer(constant.type)) return text;
  std::string decimal =
      constant.type == Type::F32 ? real<float>(static_cast<std::uint32_t>(bits), "f") : real<double>(bits, "");
  if (!decimal.empty()) return decimal;
  Node cast;
  cast.op = Op::Bitcast;
  cast.type = constant.type;
  const std::string_view form = find_rule(target_, cast)->text;
  return fmt::format("{}({})", form.substr(0, form.find('(')), text);
}

std::string Expressions::use(const Node& value) const {
  return value.is_constant() ? literal(value) : texts_[value.id];
}

std::string Expressions::operand(const Node& value, char form, bool delimited) const {
  const unsigned width = bit_width(value.type);
  const std::string text = parenthesize(use(value));
  if (form == 'c') {
    return value.is_constant() ? std::to_string(value.immediate % width) : fmt::format("({} & {})", text, width - 1);
  }
  if (form == 'w' && width < 32) return "(u32)" + text;
  if (form != 's') return delimited ? use(value) : text;
  if (value.is_constant() && width <= 32 && value.signed_value() != INT32_MIN) {
    return parenthesize(std::to_string(value.signed_value()));
  }
  // A value that was signed a moment ago needs no cast back.
  const std::string from_signed = fmt::format("(u{})(", width);
  if (width >= 32 && value.no_wrap && text.starts_with(from_signed)) return text.substr(from_signed.size() - 1);
  return fmt::format("{}(i{}){}", width < 32 ? "(i32)" : "", width, text);
}

std::string Expressions::place(const Node& node) const {
  const Access& at = node.access;
  if (variable_type(at.root) != Type::Void) return root(at.root);
  const Space space = fn_.roots[at.root].space;
  const std::string pointer = fmt::format("({}{}*)", qualifier(space), vector_type(node));
  const std::string index = operand(*node.operands[0], 's', false);
  if (at.offset == 0 && at.scale == size_bytes(accessed_type(node)) * accessed_count(node)) {
    return fmt::format("({}{})[{}]", pointer, root(at.root), index);
  }
  const auto offset = static_cast<std::int64_t>(at.offset);
  const bool widens = space == Space::Global && node.operands[0]->type != Type::I64;
  return fmt::format("*{}({} + {}{}{}{})", pointer, root(at.root), widens ? "(i64)" : "", index,
                     at.scale == 1 ? "" : fmt::format(" * {}", at.scale),
                     offset == 0 ? "" : fmt::format(" {} {}", offset < 0 ? '-' : '+', std::abs(offset)));
}

std::string Expressions::field(const Node& node, char letter) const {
  const bool in_memory = accesses_memory(node.op);
  const Type own = in_memory ? accessed_type(node) : node.type;
  switch (letter) {
    case 'T': return type(own);
    case 'S': return fmt::format("i{}", bit_width(own));
    case 'l': return place(node);
    case 'm': return std::string(qualifier(in_memory ? fn_.roots[node.access.root].space : Space::Arguments));
    case 'o': return std::string(target_.dialect->scope_suffixes[static_cast<std::size_t>(node.atomic.scope)]);
    case 'n': return std::string(info(node.op).text);
    case 'f': return std::string(own == Type::F32 ? target_.dialect->float_suffix : "");
    case 'a': return {"xyz"[node.immediate]};
    default: return std::to_string(node.immediate);
  }
}

std::string Expressions::spell(const Node& node) {
  if (node.op == Op::Xor && node.type == Type::Bool && node.operands[1]->is_constant(1)) {
    return '!' + operand(*node.operands[0], ' ', false);
  }
  const Rule* rule = find_rule(target_, node, fn_.fast_math);
  if (rule == nullptr) {
    throw std::logic_error(fmt::format("'{}' was not lowered for {}", info(node.op).text, target_.dialect->name));
  }
  if (std::ranges::find(helpers_, rule->helper) == helpers_.end()) helpers_.push_back(rule->helper);
  std::string text;
  const std::string_view form = rule->text;
  for (std::size_t i = 0; i < form.size(); ++i) {
    if (form[i] != '$') {
      text += form[i];
      continue;
    }
    const char letter = form[++i];
    if (letter == 's' || letter == 'w' || letter == 'c') ++i;
    if (!keywords::is_digit(form[i])) {
      text += field(node, letter);
      continue;
    }
    const bool delimited = (text.ends_with('(') || text.ends_with(", ")) && (form[i + 1] == ')' || form[i + 1] == ',');
    text += operand(*node.operands[static_cast<std::size_t>(form[i] - '0')], letter, delimited);
  }
  // C computes in `int` at least.
  const bool promoted = is_narrow(node.type) && !node.operands.empty() && !form.starts_with("($T)") && is_pure(node.op);
  return promoted ? fmt::format("({}){}", type(node.type), parenthesize(text)) : text;
}

}  // namespace dc::source
