#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/source/printer.hpp"
#include "codegen/source/unrolling.hpp"

namespace dc::source {
namespace {

using namespace ir;

/// Paths and PTX are the user's text, so all but the plainest characters are escaped.
std::string quote(std::string_view raw) {
  std::string text;
  for (const char c : raw) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    text += plain ? std::string{c} : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return '"' + text + '"';
}

char ptx_constraint(Type type) {
  if (is_float(type)) return type == Type::F32 ? 'f' : 'd';
  if (type == Type::I16) return 'h';
  return type == Type::I32 ? 'r' : 'l';
}

unsigned count_barriers(Node* node) {
  unsigned count = 0;
  walk({node}, [&](const Node* inner) { count += inner->op == Op::Barrier ? 1 : 0; });
  return count;
}

class StatementPrinter {
 public:
  StatementPrinter(const Function& fn, const Target& target, Expressions& values)
      : fn_(fn), dialect_(*target.dialect), values_(values) {
    for (Node* node : fn.body) {
      one_barrier_ |= target.needs_one_barrier && is_construct(node->op) && count_barriers(node) != 0;
    }
  }

  std::string run() {
    region(fn_.body);
    if (!one_barrier_) return std::move(out_);
    // The body is a coroutine. `resume` numbers the barrier that it stopped at; it is 0 at the end, and ~0 meanwhile.
    // It is volatile so that no optimiser takes the loop apart again.
    return fmt::format(
        "{}  volatile u32 resume = ~0u;\n  do {{\n{}  resume = 0;\n  meet: {};\n  }} while (resume != 0);\n",
        variables_, out_, barrier_);
  }

 private:
  struct Open {
    const Node* construct;
    std::string end_label{};
    std::string turn_label{};
  };

  void line(std::string_view text, Location at = {}) {
    if (at.line != 0 && (at != next_ || !has_file_)) {
      const bool same_file = has_file_ && at.file == next_.file;
      out_ += fmt::format("#line {}{}\n", at.line, same_file ? "" : ' ' + quote(fn_.files[at.file]));
      next_ = at;
      has_file_ = true;
    }
    out_.append(2 * (open_.size() + 1), ' ').append(text) += '\n';
    ++next_.line;
  }

  void declare(const Node& value, const std::string& text) {
    if (values_.defer(value, text)) return;
    line(fmt::format("{} = {};", variable(Expressions::type(value.type), values_.name(value), "const "), text),
         value.location);
  }

  /// The left side of a variable's first assignment.
  std::string variable(const std::string& type, const std::string& name, std::string_view qualifier = {}) {
    if (!one_barrier_) return fmt::format("{}{} {}", qualifier, type, name);
    variables_ += fmt::format("  {} {} = 0;\n", type, name);
    return name;
  }

  [[nodiscard]] std::string list(std::span<Node* const> nodes) const {
    std::string text;
    for (const Node* node : nodes) text += (text.empty() ? "" : ", ") + values_.use(*node);
    return text;
  }

  /// A resumed item enters each loop by its top, which keeps the control flow reducible.
  void skip_to_barrier(const Region& nodes) {
    unsigned last = barrier_count_;
    for (Node* node : nodes) {
      if (count_barriers(node) == 0) continue;
      last += count_barriers(node);
      resume_labels_[node] = fmt::format("resume{}", label_count_++);
      line(fmt::format("if (resume <= {}) goto {};", last, resume_labels_[node]));
    }
  }

  void region(const Region& nodes) {
    if (one_barrier_) skip_to_barrier(nodes);
    for (const Node* node : nodes) {
      if (is_construct(node->op)) {
        construct(*node);
      } else if (is_terminator(node->op)) {
        jump(*node);
      } else if (node->type != Type::Void) {
        declare(*node, node->op == Op::Load ? values_.place(*node) : values_.spell(*node));
      } else {
        line(effect(*node), node->location);
      }
    }
  }

  /// Declares a vector whose elements are the results of `node`.
  std::string vector(const Node& node, const std::string& type, const std::string& text) {
    const std::string name = values_.name(node);
    for (const Node* part : node.results) values_.alias(*part, name + '.' + "xyzw"[part->immediate]);
    return fmt::format("{} = {};", variable(type, name, "const "), text);
  }

  /// An output starts as 0, for text that writes it only under a predicate.
  std::string ptx(const Node& node) {
    std::string declarations;
    std::vector<std::string> outputs;
    std::vector<std::string> inputs;
    for (const Node* value : node.results) {
      declarations += variable(Expressions::type(value->type), values_.name(*value)) + " = 0; ";
      outputs.push_back(fmt::format("\"+{}\"({})", ptx_constraint(value->type), values_.use(*value)));
    }
    inputs.reserve(node.operands.size());
    for (const Node* value : node.operands) {
      inputs.push_back(fmt::format("\"{}\"(({})({}))", ptx_constraint(value->type), Expressions::type(value->type),
                                   values_.use(*value)));
    }
    return fmt::format("{}asm volatile({} : {} : {});", declarations, quote(node.text), fmt::join(outputs, ", "),
                       fmt::join(inputs, ", "));
  }

  std::string effect(const Node& node) {
    switch (node.op) {
      case Op::LoadWide: return vector(node, Expressions::vector_type(node), values_.place(node));
      case Op::MmaF16:
      case Op::MmaBF16: return vector(node, "f32x4", values_.spell(node));
      case Op::Ptx: return ptx(node);
      case Op::Store: {
        std::string value = list(std::span(node.operands).subspan(1));
        if (accessed_count(node) > 1)
          value = fmt::format(fmt::runtime(dialect_.vector), Expressions::vector_type(node), value);
        return fmt::format("{} = {};", values_.place(node), value);
      }
      case Op::Report: return fmt::format("dc_report(claim, fault, {}, {});", node.immediate + 1, list(node.operands));
      case Op::Print:
        return fmt::format("{{ const u64 words[] = {{{}, {}}}; dc_print(log_words, words, {}); }}", node.immediate,
                           list(node.operands), node.operands.size() + 1);
      case Op::Barrier:
        barrier_ = values_.spell(node);
        return one_barrier_
                   ? fmt::format("resume = {}; goto meet; {}: resume = ~0u;", ++barrier_count_, resume_labels_[&node])
                   : barrier_ + ';';
      default: return values_.spell(node) + ';';
    }
  }

  void construct(const Node& node) {
    for (const Node* value : node.results) {
      const std::string declaration = variable(Expressions::type(value->type), values_.name(*value));
      if (!one_barrier_) line(declaration + ';');
    }
    for (const Node* value : node.params) {
      line(fmt::format("{} = {};", variable(Expressions::type(value->type), values_.name(*value)),
                       values_.use(*node.operands[value->immediate])));
    }
    if (resume_labels_.contains(&node)) line(resume_labels_[&node] + ':');
    if (const unsigned turns = node.op == Op::Loop && !dialect_.unroll.empty() ? turns_to_unroll(node, fn_.choices) : 0;
        turns != 0) {
      line(fmt::format("{} {}", dialect_.unroll, turns));
    }
    if (node.op == Op::If) {
      line(fmt::format("if ({}) {{", values_.use(*node.operands[0])), node.location);
    } else {
      line(node.op == Op::Loop ? "for (;;) {" : "{");
    }
    const std::size_t after_brace = out_.size() - 1;
    Open state{&node};
    for (std::size_t side = 0; side < node.regions.size(); ++side) {
      const Node* first = node.regions[side].front();
      if (first->op == Op::Exit && first->target == &node && first->operands.empty() && node.op != Op::Loop) continue;
      if (side == 1) line("} else {");
      open_.push_back(std::move(state));
      region(node.regions[side]);
      state = std::move(open_.back());
      open_.pop_back();
    }
    if (!state.turn_label.empty()) out_.insert(after_brace, fmt::format(" {}:;", state.turn_label));
    line(state.end_label.empty() ? "}" : fmt::format("}} {}:;", state.end_label));
    if (node.op == Op::Phase && !node.results.empty()) {
      line(fmt::format("{0} = {1}({0});", values_.use(*node.results[0]), dialect_.vote));
    }
  }

  void assign(const Node& jump, const std::vector<Node*>& receivers) {
    std::vector<std::pair<std::string, std::string>> moves;
    for (const Node* receiver : receivers) {
      const Node* value = jump.operands[receiver->immediate];
      if (value != receiver) moves.emplace_back(values_.use(*receiver), values_.use(*value));
    }
    for (std::size_t i = 0; i < moves.size(); ++i) {
      // A later value may read a parameter that is about to change.
      auto& [receiver, value] = moves[i];
      const bool clobbered = std::ranges::any_of(std::span(moves).first(i), [&moves, i](const auto& earlier) {
        return moves[i].second.find(earlier.first) != std::string::npos;
      });
      if (!clobbered) continue;
      const auto type = std::ranges::find(receivers, receiver, [&](const Node* x) { return values_.use(*x); });
      line(fmt::format("const {} {}_next = {};", Expressions::type((*type)->type), receiver, value), jump.location);
      value = receiver + "_next";
    }
    for (const auto& [receiver, value] : moves) line(fmt::format("{} = {};", receiver, value), jump.location);
  }

  void jump(const Node& node) {
    if (node.op == Op::Return) {
      if (!open_.empty()) line(one_barrier_ ? "resume = 0; goto meet;" : "return;");
      return;
    }
    const bool repeats = node.op == Op::Repeat;
    assign(node, repeats ? node.target->params : node.target->results);
    const auto target = std::ranges::find(open_, node.target, &Open::construct);
    const bool is_loop = node.target->op == Op::Loop;
    if (target + 1 == open_.end() && repeats == is_loop) return;
    if (is_loop && std::none_of(target + 1, open_.end(), [](const Open& x) { return x.construct->op == Op::Loop; })) {
      return line(repeats ? "continue;" : "break;");
    }
    std::string& label = repeats ? target->turn_label : target->end_label;
    if (label.empty()) label = fmt::format("{}{}", repeats ? "turn" : "end", label_count_++);
    line(fmt::format("goto {};", label));
  }

  const Function& fn_;
  const Dialect& dialect_;
  Expressions& values_;
  std::string out_;
  std::vector<Open> open_;
  unsigned label_count_ = 0;
  Location next_;  ///< What the compiler will take the next line to be.
  bool has_file_ = false;

  bool one_barrier_ = false;
  std::string barrier_;
  std::string variables_;  ///< They must outlast a barrier, so they all come first.
  unsigned barrier_count_ = 0;
  std::map<const Node*, std::string> resume_labels_;
};

}  // namespace

std::string print_statements(const Function& fn, const Target& target, Expressions& values) {
  return StatementPrinter(fn, target, values).run();
}

}  // namespace dc::source
