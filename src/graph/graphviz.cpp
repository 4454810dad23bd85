#include <fmt/format.h>

#include <algorithm>

#include "graph/graph.hpp"

namespace dc::graph {
namespace {

/// Graphviz reads HTML's entities in a label too.
std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    if (c == '\n' || c == '&') {
      result += c == '&' ? "&amp;" : "\\n";
    } else {
      result += c;
    }
  }
  return result + '"';
}

/// A box for each kernel, and an arrow from the last writer of each buffer that it reads.
class Drawing {
 public:
  explicit Drawing(Graph& graph) : plan_(graph.plan()) { draw(graph.recording().controls); }

  [[nodiscard]] std::string text() const {
    return fmt::format("digraph {{\nnode [shape=box];\n{}{}}}\n", nodes_, edges_);
  }

 private:
  std::size_t add_node(std::string_view label, std::string_view shape) {
    nodes_ += fmt::format("n{} [label={}, shape={}];\n", count_, quoted(label), shape);
    return count_++;
  }

  void open_cluster(std::string_view label) {
    nodes_ += fmt::format("subgraph cluster_{} {{\nlabel={};\n", count_++, quoted(label));
  }

  void add_edge(std::uint32_t buffer, std::string_view name, std::size_t reader) {
    if (!writers_.contains(buffer)) writers_[buffer] = add_node(name, "ellipse");
    edges_ += fmt::format("n{} -> n{} [label={}];\n", writers_[buffer], reader, quoted(name));
  }

  void draw(const std::vector<Control>& controls) {
    for (const Control& control : controls) {
      if (control.kind == Control::Kind::launches) {
        for (const Pass& pass : plan_.drafts[control.segment].passes) draw(plan_.drafts[control.segment], pass);
      } else if (control.kind == Control::Kind::host) {
        add_node("host step at " + control.place, "note");
      } else {
        const std::string name = control.kind == Control::Kind::loop ? "repeat_while" : "when";
        open_cluster(name);
        add_edge(control.flag.buffer, "flag", add_node(name + " at " + control.place, "diamond"));
        draw(control.body);
        open_cluster("otherwise");
        draw(control.otherwise);
        nodes_ += "}\n}\n";
      }
    }
  }

  void draw(const Draft& draft, const Pass& pass) {
    if (pass.bands) open_cluster("in bands");
    for (const Stage& stage : pass.stages) {
      const std::size_t node = add_node(draft.all_labels(stage, "\n"), "box");
      for (std::size_t root = 0; root < stage.uses.size(); ++root) {
        const std::string name = stage.is_built ? stage.kernel->code->roots[root].name
                                                : draft.steps[stage.steps[0]].code.image->roots[root].name;
        if (stage.uses[root].read) add_edge(stage.uses[root].binding.buffer, name, node);
      }
      for (const Use& use : stage.uses) {
        if (use.written) writers_[use.binding.buffer] = node;
      }
    }
    if (pass.bands) nodes_ += "}\n";
  }

  const Plan& plan_;
  std::string nodes_;
  std::string edges_;
  std::size_t count_ = 0;
  std::map<std::uint32_t, std::size_t> writers_;
};

}  // namespace

std::string to_graphviz(Graph& graph) { return Drawing(graph).text(); }

}  // namespace dc::graph
