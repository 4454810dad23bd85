#include <fmt/format.h>

#include <vector>

#include "dotcompute/detail/query/plan.hpp"

namespace dc::query {
namespace {

class Explainer {
 public:
  /// The steps up to `node` of the pass that it is in.
  std::string open_pass(const Node& node) {
    if (node.kind == Node::Kind::source) return fmt::format("{} {} rows", node.name, node.rows);
    std::string steps = fmt::format("{} -> {}", open_pass(*node.input), node.name);
    if (node.right) steps += " with " + end_pass(open_pass(*node.right) + " -> index");
    return node.kind == Node::Kind::pass ? "read " + end_pass(steps) : steps;
  }

  /// Returns its name.
  std::string end_pass(const std::string& steps) {
    std::string name = fmt::format("pass {}", ++passes_);
    text += fmt::format("{}: {}\n", name, steps);
    return name;
  }

  std::string text;

 private:
  int passes_ = 0;
};

}  // namespace

std::string explain(const Node& last, const Placement& placement) {
  Explainer explainer;
  explainer.end_pass(explainer.open_pass(last) + " -> end");
  std::vector<std::string> devices;
  devices.reserve(placement.shares.size());
  for (const Share& share : placement.shares)
    devices.push_back(share.weight ? fmt::format("{} (weight {})", share.device.id(), *share.weight)
                                   : share.device.id());
  if (devices.empty()) devices.push_back(placement.device.id());
  const std::string chunks =
      placement.chunk_bytes != 0 ? fmt::format(", in chunks of {} bytes", placement.chunk_bytes) : "";
  return fmt::format("{}on {}{}\n", explainer.text, fmt::join(devices, " and "), chunks);
}

}  // namespace dc::query
