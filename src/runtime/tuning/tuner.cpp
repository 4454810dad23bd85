#include "runtime/tuning/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/built_image.hpp"
#include "runtime/launch.hpp"
#include "runtime/tuning/records.hpp"
#include "runtime/tuning/trials.hpp"

namespace dc::runtime {
namespace {

using ir::Choices;

/// A change must win by this much, and then again in a race with only the default, so that noise does not pick it.
constexpr double least_gain = 1.03;

/// The values to try for one choice.
struct Axis {
  unsigned Choices::* choice;
  std::vector<unsigned> values;
};

std::vector<Axis> axes_for(const DeviceState& device, const Request& request, const ir::Function& code) {
  const bool is_for_each = code.kind == ir::Kind::ForEach;
  const bool has_loop = ir::contains(code.body, [](const ir::Node* node) { return node->op == ir::Op::Loop; });
  const bool has_output = std::any_of(request.image->roots, request.image->roots + request.image->root_count,
                                      [](const abi::Root& root) { return root.written != 0 && root.read == 0; });
  std::vector<Axis> axes;
  if (device.discrete == nullptr) {
    const bool has_vectors = device.info().subgroup_size > 1;
    if (has_vectors && !depends_on_lanes(code)) axes.push_back({&Choices::lanes, {1, 8, 16, 32, 64}});
    if (has_vectors) axes.push_back({&Choices::native, {1}});
    if (has_vectors && !is_for_each) axes.push_back({&Choices::prefetch, {1}});
    if (has_vectors && is_for_each && has_output) axes.push_back({&Choices::streams, {1, 2}});
    if (has_loop) axes.push_back({&Choices::unroll, {2, 4}});
    if (!axes.empty() && axes[0].choice == &Choices::lanes)
      std::erase(axes[0].values, device.backend->lanes(*request.image));
    return axes;
  }
  if (is_for_each && !has_loop) axes.push_back({&Choices::items_per_thread, {1, 2, 4, 8, 16}});
  if (is_for_each) axes.push_back({&Choices::group_items, {64, 128, 512, 1024}});
  if (is_for_each && request.launch.extent[1] > 1) axes.push_back({&Choices::group_width, {64, 128, 256}});
  if (has_loop) axes.push_back({&Choices::unroll, {1, 2, 4, 8, 16}});
  return axes;
}

bool is_repeatable(const ir::Function& code) {
  return !code.fast_math && !ir::contains(code.body, [](const ir::Node* node) {
    return ir::is_atomic(node->op) || node->op == ir::Op::Clock;
  });
}

std::string name_of(const Choices& choices) {
  std::string text;
  for (const auto& [name, choice] : ir::choice_names) {
    if (choices.*choice != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, choices.*choice);
  }
  return text.empty() ? "default" : text;
}

std::string why_untunable(const DeviceInfo& device, const Request& request) {
  if (!can_rebuild(device, *request.image)) return "this kernel cannot be compiled again for this device";
  if ((request.image->flags & abi::prints) != 0) return "it prints, so each trial would too";
  if (!is_worth_tuning(request)) return "the launch is too short to gain";
  if (!passes_guard(request))
    return "its buffers overlap or its indices may be out of range, so it runs with every check";
  return {};
}

/// Changes one choice at a time, and keeps the best before it goes on to the next.
class Search {
 public:
  Search(Timeline& timeline, const Request& request, std::span<const Access> accesses, Tuning& report)
      : timeline_(timeline),
        request_(request),
        copies_(accesses),
        accesses_(accesses.begin(), accesses.end()),
        report_(report) {
    for (Access& access : accesses_) access.storage = copies_.of(access.storage);
    entries_.push_back({{}, run_of(*request.image)});
  }

  std::optional<Choices> run() {
    if (!passes(report_.candidates[0], [&] { trials_.try_out(entries_[0].run); })) return std::nullopt;
    const ir::Function code = code_to_rebuild(timeline_.device(), *request_.image);
    if (is_repeatable(code)) expected_ = copies_.digest();
    for (const Axis& axis : axes_for(timeline_.device(), request_, code)) {
      std::vector<std::size_t> field{report_.best};
      for (const unsigned value : axis.values) {
        Choices choices = entries_[report_.best].choices;
        choices.*axis.choice = value;
        if (enter(choices)) field.push_back(entries_.size() - 1);
      }
      report_.best = winner(field);
    }
    if (report_.best != 0) report_.best = winner({0, report_.best});
    return entries_[report_.best].choices;
  }

 private:
  struct Entry {
    Choices choices;
    Trials::Run run;
  };

  Trials::Run run_of(const abi::KernelImage& image) {
    return [this, &image, roots = std::vector<MemoryRange>(accesses_.size())]() mutable {
      Request request = request_;
      request.image = &image;
      request.roots = roots;
      Lock lock = lock_runtime();
      submit(lock, timeline_, request, accesses_, roots);
    };
  }

  bool enter(const Choices& choices) {
    Entry& entry = entries_.emplace_back(Entry{choices, {}});
    return passes(report_.candidates.emplace_back(Tuning::Candidate{name_of(choices)}), [&] {
      if (const std::size_t limit = timeline_.device_info().limits.group_items; choices.group_items > limit)
        throw Error(ErrorKind::limit, fmt::format("a group on this device has at most {} items", limit));
      entry.run = run_of(build_with(timeline_.device(), *request_.image, choices));
      trials_.try_out(entry.run);
      if (expected_ && copies_.digest() != expected_)
        throw Error(ErrorKind::fault, "it gives other results than the default, so the kernel's items probably race");
    });
  }

  /// The first of `field` unless another is clearly quicker.
  std::size_t winner(const std::vector<std::size_t>& field) {
    std::vector<Trials::Run> runs(field.size());
    std::ranges::transform(field, runs.begin(), [&](std::size_t i) { return entries_[i].run; });
    const std::vector<double> seconds = trials_.race(runs);
    for (std::size_t i = 0; i < field.size(); ++i) report_.candidates[field[i]].seconds = seconds[i];
    const auto least = std::ranges::min_element(seconds);
    return field[*least * least_gain < seconds[0] ? least - seconds.begin() : 0];
  }

  Timeline& timeline_;
  const Request& request_;
  Copies copies_;
  Trials trials_{timeline_, copies_};
  std::vector<Access> accesses_;
  Tuning& report_;
  std::optional<std::uint64_t> expected_;  ///< The digest of the results, if every run must give the same.
  std::vector<Entry> entries_;             ///< One for each of the report's candidates.
};

}  // namespace

Tuning tune(Timeline& timeline, const Request& request, std::span<const Access> accesses) {
  DeviceState& device = timeline.device();
  Tuning report{request.image->name, {{name_of({}), 0, why_untunable(device.info(), request)}}};
  if (!report.candidates[0].skipped.empty()) return report;
  if (const std::optional<Choices> known = recorded_choices(device, request))
    return {report.name, {{name_of(*known)}}, 0, true};
  if (const std::optional<Choices> best = Search(timeline, request, accesses, report).run())
    record_choices(device, request, *best);
  return report;
}

}  // namespace dc::runtime
