#include "graph/graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/environment.hpp"
#include "runtime/recorder.hpp"

namespace dc::graph {
namespace {

detail::Target* retained(detail::Target& target) { return detail::retain(&target), &target; }

}  // namespace

void expect_no_recording() {
  if (runtime::thread_recorder == nullptr) return;
  throw Error(ErrorKind::conflict,
              "a graph cannot run while another is being recorded; record its launches into that one instead");
}

Graph::Graph(detail::Target& target, detail::Body body, GraphOptions options)
    : target_(retained(target)), recording_(record(target, body)), options_(options) {}

Plan& Graph::plan() {
  if (plan_) return *plan_;
  Plan& plan = plan_.emplace(make_plan(recording_, timeline(), options_));
  storages_.resize(plan.buffers.size());
  for (std::size_t i = 0; i < recording_.buffers.size(); ++i) storages_[i] = &*recording_.buffers[i];
  for (const auto& [number, home] : plan.homes) storages_[number] = &*home;
  if (runtime::environment().tune && options_.fuse && runtime::thread_recorder == nullptr) tune(*this);
  return plan;
}

Storages Graph::storages() { return plan(), storages_; }

void Graph::run(Storages storages) {
  expect_no_recording();
  run(recording_.controls, storages);
}

void Graph::run(const std::vector<Control>& controls, Storages storages) {
  for (const Control& control : controls) {
    const auto flag = [&] {
      return is_set({storages[control.flag.buffer], control.flag.range.begin, control.flag.range.size()});
    };
    switch (control.kind) {
      case Control::Kind::launches:
        for (Work& work : plan().parts[control.segment].work) work.run(storages);
        break;
      case Control::Kind::host: control.task(); break;
      case Control::Kind::branch: run(flag() ? control.body : control.otherwise, storages); break;
      case Control::Kind::loop:
        while (flag()) run(control.body, storages);
        break;
    }
  }
}

void Graph::replace(detail::Region original, detail::Region replacement, std::size_t element_bytes) {
  const auto refuse = [](const std::string& problem) {
    throw Error(ErrorKind::invalid_argument, "cannot replace a graph's buffer: " + problem);
  };
  const auto find = [&](const detail::Region& region) {
    return std::ranges::find(recording_.buffers, region.storage, [](const auto& each) { return &*each; });
  };
  if (original.size_bytes != replacement.size_bytes) {
    refuse(fmt::format(
        "it was recorded with {} elements, and the replacement has {}; record the graph again for a new size",
        original.size_bytes / element_bytes, replacement.size_bytes / element_bytes));
  }
  if (original.size_bytes == 0) return;
  if (original.size_bytes != original.storage->size_bytes() ||
      replacement.size_bytes != replacement.storage->size_bytes())
    refuse("one of the two is a slice; pass whole buffers");
  const auto place = find(original);
  if (place == recording_.buffers.end()) refuse("the graph does not use the original, or has had it replaced already");
  if (original.storage == replacement.storage) return;
  if (find(replacement) != recording_.buffers.end())
    refuse("the graph uses the replacement already; to swap two buffers, record a graph for each way round");

  plan();  // While the caller's handle shows that the original is not the graph's own.
  detail::retain(replacement.storage);
  *place = detail::Counted(replacement.storage);
  storages_[place - recording_.buffers.begin()] = replacement.storage;
}

std::vector<runtime::Access> Graph::accesses() {
  std::vector<runtime::Access> all;
  for (Plan::Part& part : plan().parts) {
    for (Work& work : part.work) std::ranges::copy(work.accesses(storages()), std::back_inserter(all));
  }
  return all;
}

}  // namespace dc::graph
