#include "backends/cpu/replay.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "backends/cpu/call.hpp"
#include "runtime/host_backend.hpp"
#include "runtime/launch.hpp"

namespace dc::cpu {
namespace {

using runtime::Bands;
using runtime::round_up;
using Root = runtime::Stage::Root;

constexpr std::size_t alignment = 256;
/// A vector with idle lanes reads around the values that it needs, for as long as that stays inside the root.
constexpr std::size_t window_margin_bytes = std::size_t{8} << 10U;

/// A batch with all that its runs share.
struct Program {
  struct Stage {
    Call call;
    abi::Body* body;
    std::size_t first_root;
  };

  Program(runtime::Batch batch, abi::Isa isa) : bands(std::move(batch.bands)) {
    std::size_t bytes = 0;
    for (const runtime::Stage& stage : batch.stages) bytes += round_up(stage.arguments.size(), alignment);
    std::byte* block = arguments.reserve(bytes);
    for (const runtime::Stage& stage : batch.stages) {
      runtime::Request request = stage.request;
      request.launch.arguments = block;
      std::ranges::copy(stage.arguments, block);
      block += round_up(stage.arguments.size(), alignment);
      const abi::CpuCode& code = code_for(*request.image, isa);
      stages.push_back(
          {{*request.image, request.launch}, runtime::passes_guard(request) ? code.fast : code.checked, roots.size()});
      roots.insert(roots.end(), stage.roots.begin(), stage.roots.end());
      scratch_bytes = std::max(scratch_bytes, round_up(cpu::scratch_bytes(code, request.launch), alignment));
    }
    if (!bands) return;
    for (const Bands::Link& link : bands->links) {
      // A `for_each` looks at its extent only to decide whether its stores should bypass the cache.
      Call& call = stages[link.writer].call;
      if ((call.image->flags & abi::grid_kernel) == 0) call.extent = {1, 1, 1};
    }
    for (const Bands::Window& window : bands->windows) {
      window_offsets.push_back(scratch_bytes + window_margin_bytes);
      scratch_bytes = window_offsets.back() + round_up(window.size_bytes, alignment) + alignment;
    }
    scratch_bytes += window_margin_bytes;
    for (const runtime::Stage& stage : batch.stages) boxes.push_back({{}, stage.request.launch.extent});
  }

  runtime::AlignedBytes arguments;
  std::vector<Stage> stages;
  std::vector<Root> roots;
  std::size_t scratch_bytes = 0;
  std::optional<Bands> bands;
  std::vector<abi::Box> boxes;              ///< The whole of each stage, if there are bands.
  std::vector<std::size_t> window_offsets;  ///< In the scratch space.
};

/// One run of a program.
class Run final : public runtime::Job {
 public:
  explicit Run(const Program& program) : program_(program), addresses_(program.roots.size()) {
    tiny = !program.bands;
    if (!program.bands) return;
    units = program.bands->count;
    grain = program.bands->least_run;
  }

  void bind(std::span<const runtime::Memory> memory) {
    std::ranges::transform(program_.roots, addresses_.begin(), [&](const Root& root) {
      return root.memory != Root::none ? static_cast<std::byte*>(memory[root.memory]) + root.range.begin : nullptr;
    });
  }

  void run(std::uint64_t begin, std::uint64_t end) noexcept override {
    const Scratch scratch(program_.scratch_bytes);
    if (scratch.data() != nullptr && program_.bands)
      return run_bands(*program_.bands, {static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)},
                       scratch.data());
    for (std::uint32_t i = 0; i < program_.stages.size(); ++i) {
      if (scratch.data() == nullptr) {
        report(i, Scratch::shortage(program_.scratch_bytes));
      } else {
        call(i, addresses_, {{}, program_.stages[i].call.extent}, scratch.data());
      }
    }
  }

  std::vector<runtime::StageFault> take_faults() { return std::exchange(faults_, {}); }

 private:
  void report(std::uint32_t stage, runtime::Fault fault) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(faults_, stage, &runtime::StageFault::stage) == 0)
      faults_.push_back({stage, std::move(fault)});
  }

  void call(std::uint32_t number, const std::vector<void*>& addresses, const abi::Box& box, std::byte* scratch) {
    const Program::Stage& stage = program_.stages[number];
    Call call = stage.call;
    call.roots = addresses.data() + stage.first_root;
    const abi::Fault fault = call.run(stage.body, box, scratch);
    if (fault.site == 0) return;
    if (auto described = runtime::describe_fault(*call.image, fault)) report(number, std::move(*described));
  }

  void run_bands(const Bands& bands, Bands::Span mine, std::byte* scratch) {
    std::vector<Bands::Progress> progress(bands.stages.size());
    std::vector<void*> addresses = addresses_;
    std::vector<std::int64_t> origins(bands.windows.size());  // The offset in its buffer at which each window starts.
    for (std::int64_t band = mine.begin; band < mine.end; ++band) {
      bands.advance(band, progress);
      for (std::size_t i = 0; i < origins.size(); ++i)
        slide(bands.windows[i], progress[bands.windows[i].writer], scratch + program_.window_offsets[i], origins[i]);
      for (std::size_t i = 0; i < addresses.size(); ++i) {
        const Root& root = program_.roots[i];
        if (root.window == Root::none) continue;
        // The root's start is mostly outside the window, so this is no pointer into it.
        const std::uintptr_t window = reinterpret_cast<std::uintptr_t>(scratch) + program_.window_offsets[root.window];
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        addresses[i] = reinterpret_cast<void*>(window + root.range.begin - origins[root.window]);
      }
      for (std::uint32_t i = 0; i < progress.size(); ++i) {
        auto& [done, wanted, to_run] = progress[i];
        if (wanted.size() == 0) continue;
        done = {wanted.begin, std::max(to_run.begin, to_run.end)};
        abi::Box box = program_.boxes[i];
        box.begin[bands.stages[i].axis] = to_run.begin;
        box.end[bands.stages[i].axis] = to_run.end;
        if (to_run.size() != 0) call(i, addresses, box, scratch);
      }
    }
  }

  /// Moves the rows that are still wanted to the start of a window.
  static void slide(const Bands::Window& window, const Bands::Progress& progress, std::byte* start,
                    std::int64_t& origin) {
    if (progress.wanted.size() == 0) return;
    const std::int64_t old = std::exchange(origin, window.rows.bytes(progress.wanted).begin & -std::int64_t{alignment});
    const Bands::Span kept = window.rows.bytes({progress.wanted.begin, progress.to_run.begin});
    if (kept.size() != 0) std::memmove(start + (kept.begin - origin), start + (kept.begin - old), kept.size());
  }

  const Program& program_;
  std::vector<void*> addresses_;  ///< Of each root.
  std::mutex mutex_;
  std::vector<runtime::StageFault> faults_;
};

class Replay final : public runtime::Replay {
 public:
  Replay(runtime::Queue& queue, runtime::Batch batch, abi::Isa isa) : queue_(queue), program_(std::move(batch), isa) {}

  runtime::Progress start(std::span<const runtime::Memory> memory, std::uint32_t slot) override {
    std::shared_ptr<runtime::Job>& job = runs_[slot];
    if (!job) job = std::make_shared<Run>(program_);
    static_cast<Run&>(*job).bind(memory);
    return runtime::submit(queue_, job);
  }

  std::vector<runtime::StageFault> collect(std::uint32_t slot) override {
    return static_cast<Run&>(*runs_[slot]).take_faults();
  }

 private:
  runtime::Queue& queue_;
  Program program_;
  std::map<std::uint32_t, std::shared_ptr<runtime::Job>> runs_;  ///< By slot.
};

class Replayer final : public runtime::Replayer {
 public:
  explicit Replayer(abi::Isa isa) : isa_(isa) {}

  [[nodiscard]] bool takes(const runtime::Stage& stage) const override {
    const abi::KernelImage& image = *stage.request.image;
    const abi::Launch& launch = stage.request.launch;
    const double rows = static_cast<double>(launch.extent[1]) * static_cast<double>(launch.extent[2]);
    return (image.flags & abi::cooperative) == 0 &&
           work_of(image, code_for(image, isa_), launch, launch.extent[0]) * rows <= tiny_work;
  }

  [[nodiscard]] bool runs_bands() const override { return true; }

  std::unique_ptr<runtime::Replay> prepare(runtime::Queue& queue, runtime::Batch batch) override {
    return std::make_unique<Replay>(queue, std::move(batch), isa_);
  }

 private:
  abi::Isa isa_;
};

}  // namespace

std::unique_ptr<runtime::Replayer> create_replayer(abi::Isa isa) { return std::make_unique<Replayer>(isa); }

}  // namespace dc::cpu
