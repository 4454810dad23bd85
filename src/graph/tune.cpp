// Tunes a graph's kernels in the course of one run on copies of its buffers, so that each is timed on the data that a
// real run would give it. Where that run cannot go on, the rest are skipped.
#include <fmt/format.h>

#include <algorithm>

#include "graph/graph.hpp"
#include "runtime/launch.hpp"
#include "runtime/tuning/trials.hpp"
#include "runtime/tuning/tuner.hpp"

namespace dc::graph {
namespace {

class Tuner {
 public:
  explicit Tuner(Graph& graph) : graph_(graph), plan_(graph.plan()), copies_(graph.accesses()) {
    for (detail::Storage* storage : graph.storages()) scratch_.push_back(copies_.of(storage));
  }

  std::vector<Tuning> run() {
    follow(graph_.recording().controls);
    std::vector<Tuning> reports;
    for (const Draft& draft : plan_.drafts) {
      for (const Pass& pass : draft.passes) {
        for (const Stage& stage : pass.stages) {
          const std::string why =
              pass.bands ? "it runs in bands" : "the trial run did not get to it" + stop_.value_or("");
          reports.push_back(reports_.try_emplace(&stage, Tuning{{}, {{"default", 0, why}}}).first->second);
          reports.back().name = draft.all_labels(stage);
        }
      }
    }
    return reports;
  }

 private:
  void follow(const std::vector<Control>& controls) {
    for (const Control& control : controls) {
      if (stop_) return;
      const auto flag = [&] {
        return is_set({scratch_[control.flag.buffer], control.flag.range.begin, control.flag.range.size()});
      };
      switch (control.kind) {
        case Control::Kind::launches:
          for (const Pass& pass : plan_.drafts[control.segment].passes) visit(plan_.drafts[control.segment], pass);
          break;
        case Control::Kind::host:
          stop_ = fmt::format(", and ended at the host step at {}, which cannot run on copies", control.place);
          break;
        case Control::Kind::branch: follow(flag() ? control.body : control.otherwise); break;
        case Control::Kind::loop:
          while (!stop_ && flag()) follow(control.body);
          break;
      }
    }
  }

  void visit(const Draft& draft, const Pass& pass) {
    if (stop_) return;

    runtime::Timeline& timeline = graph_.timeline();
    std::vector<runtime::Stage> launches;
    launches.reserve(pass.stages.size());
    for (const Stage& stage : pass.stages) launches.push_back(launch_of(draft, stage, timeline.device()));
    runtime::Request request = launches[0].without_roots();
    const Stage& first = pass.stages[0];
    if (!pass.bands && !reports_.contains(&first)) {
      std::vector<runtime::Access> roots;
      roots.reserve(first.uses.size());
      for (const Use& use : first.uses)
        roots.push_back({use.is_bound() ? scratch_[plan_.buffers[use.binding.buffer].home] : nullptr, use.binding.range,
                         use.read, use.written});
      reports_.emplace(&first, runtime::tune(timeline, request, roots));
    }
    if ((request.image->flags & abi::prints) != 0) {
      stop_ = fmt::format(", and ended at {}, which prints", draft.label(first));
      return;
    }
    Tuning::Candidate outcome;
    const bool has_run = runtime::passes(outcome, [&] {
      runtime::Lock lock = runtime::lock_runtime();
      runtime::load_kernel(lock, timeline.device(), request);
      lock.unlock();
      launches[0].request.kernel = request.kernel;
      Work work(draft, {&pass, 1}, std::move(launches), plan_.buffers, timeline);
      runtime::Trials(timeline, copies_).watch([&] { work.run(scratch_); });
    });
    if (!has_run) stop_ = ", and ended with an error: " + outcome.skipped;
  }

  Graph& graph_;
  const Plan& plan_;
  runtime::Copies copies_;
  std::vector<detail::Storage*> scratch_;
  std::map<const Stage*, Tuning> reports_;
  std::optional<std::string> stop_;  ///< Why the run has ended early.
};

}  // namespace

std::vector<Tuning> tune(Graph& graph) {
  expect_no_recording();
  std::vector<Tuning> reports = Tuner(graph).run();
  retune(graph.plan(), graph.timeline());
  return reports;
}

}  // namespace dc::graph
