#include "graph/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "fusion/merge.hpp"
#include "runtime/built_image.hpp"
#include "runtime/launch.hpp"
#include "runtime/tuning/specialisations.hpp"

namespace dc::graph {
namespace {

/// The bytes of a root that a kernel reads, or that it writes, as far as its accesses show.
std::size_t bytes_touched(const fusion::Kernel& kernel, std::uint32_t root, bool writes) {
  const auto size = static_cast<std::int64_t>(kernel.bindings[root].range.size());
  passes::Range hull{size, 0};
  double bytes = 0;
  for (const fusion::Touch& touch : kernel.touches(root)) {
    if (!(writes ? touch.writes() : touch.reads())) continue;
    const passes::Range starts = touch.start.over(kernel.extent);
    hull = {std::min(hull.low, starts.low), std::max(hull.high, starts.high + touch.size_bytes)};
    bytes += kernel.items() * touch.count * static_cast<double>(touch.size_bytes);
  }
  const std::int64_t span = std::max<std::int64_t>(std::min(hull.high, size) - std::max<std::int64_t>(hull.low, 0), 0);
  return static_cast<std::size_t>(std::min(bytes, static_cast<double>(span)));
}

bool is_small(const Step& step) {
  constexpr auto count = static_cast<std::uint64_t>(ir::small_limits::count);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (step.shape.extent[axis] > count / step.shape.group_size[axis]) return false;
  }
  const abi::KernelImage& image = *step.code.image;
  return std::all_of(image.roots, image.roots + image.root_count, [&](const abi::Root& root) {
    std::uint64_t size = 0;
    std::memcpy(&size, &step.arguments[root.argument_offset + 8], sizeof size);
    return size <= count && size * root.element_bytes <= static_cast<std::uint64_t>(ir::small_limits::bytes);
  });
}

}  // namespace

void Stage::absorb(const Stage& other) {
  std::vector<std::uint32_t> all;
  std::ranges::set_union(steps, other.steps, std::back_inserter(all));
  steps = std::move(all);
  std::vector<std::string> earlier = other.deeds;
  std::erase_if(earlier, [&](const std::string& deed) { return std::ranges::count(deeds, deed) != 0; });
  deeds.insert(deeds.end(), earlier.begin(), earlier.end());
  if (!at_risk) at_risk = other.at_risk;
}

void Stage::become(fusion::SharedKernel built) {
  kernel = std::move(built);
  is_built = true;
  uses.clear();
  for (std::uint32_t root = 0; root < kernel->bindings.size(); ++root) {
    const bool reads = kernel->reads(root);
    const bool writes = kernel->writes(root);
    uses.push_back(reads || writes ? Use{kernel->bindings[root], reads, writes} : Use{});
  }
}

std::string Draft::all_labels(const Stage& stage, std::string_view separator) const {
  std::string text;
  for (const std::uint32_t step : stage.steps) text += fmt::format("{}{}", text.empty() ? "" : separator, labels[step]);
  return text;
}

std::vector<fusion::SharedKernel> Pass::kernels() const {
  std::vector<fusion::SharedKernel> kernels(stages.size());
  std::ranges::transform(stages, kernels.begin(), &Stage::kernel);
  return kernels;
}

const std::shared_ptr<const ir::Function>& Analyst::code_of(const abi::KernelImage& image, runtime::Version version) {
  std::shared_ptr<const ir::Function>& code = code_[{&image, version}];
  if (!code) code = std::make_shared<const ir::Function>(runtime::code_to_rebuild(device_, image, version));
  return code;
}

Stage Analyst::stage_for(const Step& step, std::uint32_t number) {
  const abi::KernelImage& image = *step.code.image;
  Stage stage{.steps = {number}, .uses = step.uses, .at_risk = number};
  runtime::Request request{&image, nullptr, nullptr, step.shape, {}, any_overlap(step.uses), 0};
  request.launch.arguments = step.arguments.data();
  const auto as_it_is = [&](const char* reason) {
    stage.refusals[Way::any] = {reason};
    return std::move(stage);
  };
  if (!runtime::can_rebuild(device_.info(), image)) {
    return as_it_is(device_.info().kind == DeviceKind::simulator && device_.discrete == nullptr
                        ? "the simulator runs it as host code"
                        : "it was compiled for debugging, or is one of the library's own");
  }
  if (request.roots_overlap) return as_it_is("a buffer that it writes overlaps another of its arguments");
  if (!is_small(step)) return as_it_is("it has 2^31 items or more on an axis, or a buffer of 2^31 elements or 8 GiB");
  const runtime::Version version = runtime::passes_guard(request) ? runtime::Version::fast : runtime::Version::checked;

  fusion::Launch launch{code_of(image, version), step.arguments,        {},
                        step.shape.extent,       step.shape.group_size, step.shape.shared_bytes};
  for (const Use& use : step.uses) launch.bindings.push_back(use.binding);
  const bool specialises = may_build_ && image.marked_count != 0;
  if (specialises)
    launch.code = std::make_shared<const ir::Function>(runtime::specialise(*launch.code, image, step.arguments.data()));
  stage.kernel = std::make_shared<const fusion::Kernel>(std::move(launch));
  if (stage.kernel->risk() == nullptr) stage.at_risk.reset();
  if (may_build_ && version == runtime::Version::checked && !stage.at_risk &&
      fusion::why_apart(*stage.kernel).empty()) {
    stage.become(fusion::drop_stores(*stage.kernel, [](std::uint32_t) { return false; }));
    stage.deeds.push_back(fmt::format("{} is proven to stay in range, and loses its checks", label_for(step)));
  }
  if (specialises) {
    stage.become(stage.kernel);
    stage.deeds.push_back(fmt::format("{} has its constants compiled in", label_for(step)));
  }
  return stage;
}

std::string label_for(const Step& step) {
  const abi::KernelImage& image = *step.code.image;
  const std::string_view name = image.name;
  const abi::Site* site =
      std::find_if(image.sites, image.sites + image.site_count, [](const abi::Site& each) { return each.line != 0; });
  if (name.starts_with("lambda at ") || site == image.sites + image.site_count)
    return fmt::format("#{} {}", step.number, name);
  const std::string_view path = site->file;
  return fmt::format("#{} {} at {}:{}", step.number, name, path.substr(path.rfind('/') + 1), site->line);
}

bool any_overlap(std::span<const Use> uses) {
  return std::ranges::any_of(uses, [&](const Use& a) {
    return a.written &&
           std::ranges::any_of(uses, [&](const Use& b) { return &a != &b && a.binding.overlaps(b.binding); });
  });
}

std::size_t traffic_of(const Pass& pass) {
  std::map<std::tuple<std::uint32_t, std::size_t, bool>, std::size_t> moved;
  std::set<std::uint32_t> written;
  for (const Stage& stage : pass.stages) {
    for (std::uint32_t root = 0; root < stage.uses.size(); ++root) {
      const auto& [binding, reads, writes] = stage.uses[root];
      for (const bool is_write : {false, true}) {
        const bool counts = is_write ? writes && std::ranges::count(pass.windows, binding.buffer) == 0
                                     : reads && !written.contains(binding.buffer);
        if (!counts) continue;
        std::size_t& bytes = moved[{binding.buffer, binding.range.begin, is_write}];
        bytes = std::max(bytes, stage.kernel ? bytes_touched(*stage.kernel, root, is_write) : binding.range.size());
      }
    }
    for (const Use& use : stage.uses) {
      if (use.written) written.insert(use.binding.buffer);
    }
  }
  std::size_t total = 0;
  for (const auto& [what, bytes] : moved) total += bytes;
  return total;
}

}  // namespace dc::graph
