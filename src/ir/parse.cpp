#include <fmt/format.h>

#include <bit>
#include <unordered_map>

#include "ir/scanner.hpp"
#include "ir/text.hpp"

namespace dc::ir {
namespace {

using namespace keywords;

/// Everything that walks the IR recurses, so the depth is bounded where text comes in.
constexpr unsigned max_depth = 1000;

const std::unordered_map<std::string_view, Op>& ops_by_text() {
  // Never destroyed, since a kernel may be loaded from a static destructor.
  static const auto* const table = [] {
    auto* ops = new std::unordered_map<std::string_view, Op>;  // NOLINT(cppcoreguidelines-owning-memory)
    for (const OpInfo& op : all_ops()) {
      if (op.op > Op::Result) ops->emplace(op.text, op.op);
    }
    return ops;
  }();
  return *table;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : in_(text) {}

  Function run() {
    in_.skip_empty_lines();
    fn_.kind = in_.choice<Kind>(kinds);
    fn_.name = in_.string();
    if (in_.accept('(')) {
      for (Definition& each : definitions()) define(each, fn_.add_param(nullptr, each.type));
      in_.expect(')');
    }
    if (in_.accept("arguments")) fn_.argument_bytes = in_.number();
    fn_.fast_math = in_.accept("fast_math");
    fn_.guarded = in_.accept("guarded");
    fn_.rebuilt = in_.accept("rebuilt");
    for (const auto& [name, choice] : choice_names) {
      if (in_.accept(name)) fn_.choices.*choice = in_.number<unsigned>();
    }
    in_.expect('{');
    for (in_.skip_empty_lines(); declaration(); in_.skip_empty_lines()) in_.expect('\n');
    region(fn_.body, nullptr, 0);
    in_.skip_empty_lines();
    if (in_.peek() != '\0') in_.fail("expected nothing after the function");
    return std::move(fn_);
  }

 private:
  struct Definition {
    Scanner::Label label;
    Type type;
  };

  bool declaration() {
    if (in_.accept("file")) {
      fn_.files.push_back(in_.string());
    } else if (in_.accept("root")) {
      root();
    } else if (in_.accept("site")) {
      site();
    } else {
      return false;
    }
    return true;
  }

  void root() {
    Scanner::Label label = in_.label('@');
    bind(roots_, label.text, static_cast<std::uint32_t>(fn_.roots.size()));
    Root root{.name = std::move(label.name), .space = in_.choice<Space>(spaces)};
    in_.expect("bytes");
    root.element_bytes = in_.number();
    in_.expect("align");
    root.alignment = in_.number();
    if (in_.accept("sizing")) root.sizing = in_.choice<abi::Sizing>(sizings);
    if (in_.accept("at")) root.argument_offset = in_.number();
    if (in_.accept("data")) {
      const std::string_view digits = in_.word();
      for (std::size_t i = 0; i < digits.size(); i += 2) {
        root.data.push_back(in_.convert<std::uint8_t>(digits.substr(i, 2), 16));
      }
    }
    fn_.add_root(std::move(root));
  }

  void site() {
    in_.expect('#');
    if (in_.number() != fn_.sites.size()) in_.fail(fmt::format("expected site {}", fn_.sites.size()));
    Site& site = fn_.sites.emplace_back();
    site.kind = in_.choice<abi::SiteKind>(site_kinds);
    site.text = in_.string();
    if (in_.accept("types")) site.types = in_.string();
    if (in_.accept('!')) site.location = location();
  }

  Location location() {
    const auto first = in_.number<std::uint32_t>();
    return in_.accept(':') ? Location{first, in_.number<std::uint32_t>()} : Location{0, first};
  }

  template <class T>
  void bind(std::unordered_map<std::string_view, T>& table, std::string_view label, T value) {
    if (!table.emplace(label, value).second) in_.fail(fmt::format("'{}' is defined twice", label));
  }

  template <class T>
  T find(const std::unordered_map<std::string_view, T>& table, char sigil) {
    const std::string_view label = in_.label(sigil).text;
    const auto found = table.find(label);
    if (found == table.end()) in_.fail(fmt::format("'{}' is not defined", label));
    return found->second;
  }

  void define(Definition& definition, Node* node) {
    node->name = std::move(definition.label.name);
    bind(nodes_, definition.label.text, node);
  }

  Type type() {
    in_.expect(':');
    const std::string_view text = in_.word();
    for (auto i = static_cast<unsigned>(Type::Bool); i <= static_cast<unsigned>(Type::F64); ++i) {
      if (name(static_cast<Type>(i)) == text) return static_cast<Type>(i);
    }
    in_.fail(fmt::format("'{}' is not a type", text));
  }

  Definition definition() { return {in_.label('%'), type()}; }

  std::vector<Definition> definitions() {
    std::vector<Definition> list{definition()};
    while (in_.accept(',')) list.push_back(definition());
    return list;
  }

  [[nodiscard]] std::uint64_t literal(std::string_view text, Type type) const {
    if (text.starts_with("0x")) return in_.convert<std::uint64_t>(text.substr(2), 16);
    if (type == Type::F32) return std::bit_cast<std::uint32_t>(in_.convert<float>(text));
    if (type == Type::F64) return std::bit_cast<std::uint64_t>(in_.convert<double>(text));
    if (!is_integer(type)) in_.fail(fmt::format("a constant of type {} is written as its bits, in hex", name(type)));
    return static_cast<std::uint64_t>(in_.convert<std::int64_t>(text));
  }

  Node* value() {
    if (in_.peek() == '%') return find(nodes_, '%');
    const std::string_view text = in_.word();
    if (text == "true" || text == "false") return fn_.constant(Type::Bool, text == "true" ? 1 : 0);
    if (text.empty()) in_.fail("expected a value");
    const Type of = type();
    return fn_.constant(of, literal(text, of));
  }

  Node* access(Access& at) {
    at.root = find(roots_, '@');
    in_.expect('[');
    Node* index = value();
    if (in_.accept('*')) at.scale = in_.number();
    if (in_.accept('+')) at.offset = static_cast<std::uint64_t>(in_.number<std::int64_t>());
    in_.expect(']');
    in_.expect("align");
    at.alignment = in_.number();
    return index;
  }

  void operands(Node& node) {
    if (const char next = in_.peek(); next == '\n' || next == '!' || next == '{') return;
    for (bool more = true; more; more = in_.accept(',')) {
      if (node.op == Op::Loop) {
        Definition param = definition();
        define(param, fn_.add_param(&node, param.type));
        in_.expect('=');
      }
      node.operands.push_back(accesses_memory(node.op) && node.operands.empty() ? access(node.access) : value());
    }
  }

  void modifiers(Node& node, Node* owner) {
    const bool labelled = in_.peek() == '^';
    if (node.op == Op::Exit || node.op == Op::Repeat) {
      node.target = labelled ? find(nodes_, '^') : owner;
    } else if (labelled && is_construct(node.op)) {
      bind(nodes_, in_.label('^').text, &node);
    }
    node.no_wrap = in_.accept("no_wrap");
    if (node.op == Op::Atomic) node.atomic.op = in_.choice<abi::AtomicOp>(atomic_ops);
    if (is_ordered(node.op)) {
      node.atomic.order = in_.choice<abi::Order>(orders);
      node.atomic.scope = in_.choice<abi::Scope>(scopes);
    }
    if (in_.accept('#')) node.immediate = in_.number();
    if (node.op == Op::Ptx) node.text = in_.string();
  }

  Node* statement(Node* owner, unsigned depth) {
    std::vector<Definition> defined;
    if (in_.peek() == '%') {
      defined = definitions();
      in_.expect('=');
    }
    const std::string_view text = in_.word();
    const auto op = ops_by_text().find(text);
    if (op == ops_by_text().end()) in_.fail(text.empty() ? "expected an op" : fmt::format("'{}' is not an op", text));
    Node* node = fn_.create({.op = op->second});
    const bool has_results = ir::has_results(node->op);
    if (!has_results && defined.size() > 1) in_.fail(fmt::format("'{}' gives at most one value", text));
    modifiers(*node, owner);
    operands(*node);
    if (in_.accept('!')) location_ = location();
    node->location = location_;
    if (is_construct(node->op)) regions(*node, depth + 1);
    for (Definition& each : defined) {
      if (!has_results) node->type = each.type;
      define(each, has_results ? fn_.add_result(node, each.type) : node);
    }
    in_.expect('\n');
    return node;
  }

  void regions(Node& node, unsigned depth) {
    if (depth > max_depth) in_.fail(fmt::format("constructs nest more than {} deep", max_depth));
    node.regions.resize(node.op == Op::If ? 2 : 1);
    for (std::size_t i = 0; i < node.regions.size(); ++i) {
      Region& inner = node.regions[i];
      if (i == 0 || in_.accept("else")) {
        in_.expect('{');
        region(inner, &node, depth);
      }
      if (inner.empty() || !is_terminator(inner.back()->op)) {
        inner.emplace_back(fn_.create({.op = Op::Exit}))->target = &node;
      }
    }
  }

  void region(Region& nodes, Node* owner, unsigned depth) {
    for (in_.skip_empty_lines(); !in_.accept('}'); in_.skip_empty_lines()) {
      if (in_.peek() == '\0') in_.fail("expected '}'");
      nodes.push_back(statement(owner, depth));
    }
  }

  Scanner in_;
  Function fn_;
  std::unordered_map<std::string_view, Node*> nodes_;
  std::unordered_map<std::string_view, std::uint32_t> roots_;
  Location location_;
};

}  // namespace

Function parse(std::string_view text) { return Parser(text).run(); }

}  // namespace dc::ir
