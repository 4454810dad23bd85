#include "graph/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/argument_block.hpp"
#include "runtime/limits.hpp"
#include "runtime/recorder.hpp"

namespace dc::graph {
namespace {

using detail::HostAccess;
using detail::Storage;
using runtime::Access;

std::string text(std::source_location place) {
  const std::string_view path = place.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), place.line());
}

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorKind::conflict, message); }

class Recorder final : public runtime::Recorder {
 public:
  explicit Recorder(runtime::Timeline& timeline)
      : device_(timeline.device_info()),
        stream_(detail::Target::stream(new detail::Target{.resolved = &timeline, .is_for_recording = true})),
        target_(&detail::Target::of(stream_)),
        outer_(std::exchange(runtime::thread_recorder, this)) {
    target_->open_recorder = this;
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override {
    target_->open_recorder = nullptr;
    runtime::thread_recorder = outer_;
  }

  static Recorder& of(detail::Target& target) { return static_cast<Recorder&>(target.recorder()); }

  Recording record(detail::Body body) {
    recording_.controls = record_block(body);
    return std::move(recording_);
  }

  std::vector<Control> record_block(detail::Body body) {
    std::vector<Control> outer = std::exchange(block_, {});
    Stream stream = stream_;
    try {
      body(stream);
    } catch (...) {
      block_ = std::move(outer);
      throw;
    }
    return std::exchange(block_, std::move(outer));
  }

  void add(Control control) { block_.push_back(std::move(control)); }

  Binding bind(detail::Region flag) {
    return bind({flag.storage, {flag.offset_bytes, flag.offset_bytes + flag.size_bytes}, true, false});
  }

  void add_launch(const detail::KernelCode& code, const abi::Launch& launch,
                  std::span<const Access> accesses) override {
    const abi::KernelImage& image = *code.image;
    Step step{code, launch, std::vector<std::byte>(image.argument_bytes), std::vector<Use>(accesses.size()),
              ++launches_};
    step.shape.arguments = nullptr;
    runtime::copy_with_virtual_addresses(image, launch.arguments, step.arguments.data());
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      const Access& access = accesses[i];
      if (access.range.size() == 0) continue;
      if (access.storage == nullptr) {
        runtime::throw_launch_error(
            ErrorKind::invalid_argument, device_, image,
            fmt::format("'{}' is host memory, which a graph cannot keep alive; pass a dc::Buffer",
                        image.roots[i].name));
      }
      step.uses[i] = {bind(access), access.read, access.written};
      // Kernels order pointers by this word, and the buffer may be replaced.
      const std::uint64_t number = step.uses[i].binding.buffer + 1;
      std::memcpy(&step.arguments[image.roots[i].argument_offset + offsetof(runtime::RawHandle, storage)], &number,
                  sizeof number);
    }
    if (block_.empty() || block_.back().kind != Control::Kind::launches) {
      add({Control::Kind::launches, recording_.segments.size()});
      recording_.segments.emplace_back();
    }
    recording_.segments[block_.back().segment].push_back(std::move(step));
  }

  void note_new(const Storage* storage) override { new_.insert(storage); }

  void check_host_access(const Storage* storage, HostAccess access) override {
    if (is_free(storage)) return;
    if (access == HostAccess::read || access == HostAccess::copy_out) {
      refuse(
          "a buffer cannot be read on the host while a graph is being recorded, since nothing runs until graph.run(); "
          "read it before or after, or in a stream.host step");
    }
    refuse(
        "a buffer cannot be written on the host while a graph is being recorded, since that would not happen again on "
        "each run; write it before, or record stream.fill, stream.copy or a stream.host step");
  }

  void check_launch(const abi::KernelImage& image, std::span<const Access> accesses) override {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (accesses[i].range.size() == 0 || is_free(accesses[i].storage)) continue;
      refuse(fmt::format(
          "kernel '{}' would use '{}' at once and only once, since its stream is not the one that is recording; "
          "launch it on that stream, or put a query or an algorithm in a stream.host step",
          image.name, image.roots[i].name));
    }
  }

 private:
  /// What happens to such a buffer only gives it its first values.
  [[nodiscard]] bool is_free(const Storage* storage) const {
    return new_.contains(storage) && !numbers_.contains(storage);
  }

  Binding bind(const Access& access) {
    const auto [entry, is_new] =
        numbers_.try_emplace(access.storage, static_cast<std::uint32_t>(recording_.buffers.size()));
    if (is_new) {
      detail::retain(access.storage);
      recording_.buffers.emplace_back(access.storage);
    }
    return {entry->second, access.range};
  }

  const DeviceInfo& device_;
  Stream stream_;
  detail::Target* target_;
  runtime::Recorder* outer_;
  Recording recording_;
  std::size_t launches_ = 0;
  std::vector<Control> block_;  ///< The one that is being recorded.
  std::map<const Storage*, std::uint32_t> numbers_;
  std::set<const Storage*> new_;  ///< Made while recording.
};

}  // namespace

Recording record(detail::Target& target, detail::Body body) {
  runtime::throw_if_forked();
  target.expect_live("record or tune");
  return Recorder(target.timeline()).record(body);
}

bool is_set(detail::Region flag) {
  return std::ranges::any_of(HostView<const std::byte, HostAccess::copy_out>(flag),
                             [](std::byte each) { return each != std::byte{0}; });
}

}  // namespace dc::graph

namespace dc::detail {

using graph::Control;
using graph::Recorder;

namespace {

void run_now(Target& target, Body body) {
  retain(&target);
  Stream stream = Target::stream(&target);
  body(stream);
}

}  // namespace

void add_host_step(Target& target, Task task, std::source_location place) {
  const std::shared_ptr<void> function(task.function, task.destroy);
  if (!target.is_for_recording) return task.call(function.get());
  Recorder::of(target).add({.kind = Control::Kind::host,
                            .task = [function, call = task.call] { call(function.get()); },
                            .place = graph::text(place)});
}

void add_branch(Target& target, Region flag, Body then, Body otherwise, std::source_location place) {
  if (!target.is_for_recording) return run_now(target, graph::is_set(flag) ? then : otherwise);
  Recorder& recorder = Recorder::of(target);
  recorder.add({.kind = Control::Kind::branch,
                .flag = recorder.bind(flag),
                .body = recorder.record_block(then),
                .otherwise = recorder.record_block(otherwise),
                .place = graph::text(place)});
}

void add_loop(Target& target, Region flag, Body body, std::source_location place) {
  if (target.is_for_recording) {
    Recorder& recorder = Recorder::of(target);
    return recorder.add({.kind = Control::Kind::loop,
                         .flag = recorder.bind(flag),
                         .body = recorder.record_block(body),
                         .place = graph::text(place)});
  }
  while (graph::is_set(flag)) run_now(target, body);
}

}  // namespace dc::detail
