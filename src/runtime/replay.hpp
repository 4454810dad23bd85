// An optional power of a backend: to start many launches with one call.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/bands.hpp"
#include "runtime/range_set.hpp"

namespace dc::runtime {

/// A launch of which all is known but where its buffers lie.
struct Stage {
  struct Root {
    static constexpr std::uint32_t none = UINT32_MAX;

    std::uint32_t memory = none;  ///< An index into the memory that each run is given.
    std::uint32_t window = none;  ///< Or into `Bands::windows`. An unused root has neither.
    Range range{};
  };

  /// Its `arguments` and `roots` are left empty.
  Request request;
  std::vector<std::byte> arguments;
  std::vector<Root> roots;
  /// The earlier stages of its batch that it must follow. Others may run beside it.
  std::vector<std::uint32_t> after{};

  /// It points into this object.
  [[nodiscard]] Request without_roots() const {
    Request most = request;
    most.launch.arguments = arguments.data();
    return most;
  }

  /// The whole request. It points into this object and into `storage`.
  [[nodiscard]] Request resolve(std::span<const Memory> memory, std::vector<MemoryRange>& storage) const {
    storage.clear();
    for (const Root& root : roots)
      storage.push_back(root.memory != Root::none
                            ? MemoryRange{memory[root.memory], root.range.begin, root.range.size()}
                            : MemoryRange{});
    Request whole = without_roots();
    whole.roots = storage;
    return whole;
  }
};

struct Batch {
  std::vector<Stage> stages;
  std::optional<Bands> bands{};
};

struct StageFault {
  std::uint32_t stage;
  Fault fault;
};

/// A batch in a backend's own form, for one queue. It is used as that queue's launches are, and outlives its runs.
class Replay {
 public:
  virtual ~Replay() = default;

  virtual Progress start(std::span<const Memory> memory, std::uint32_t slot) = 0;
  /// The first fault of each stage that had one.
  virtual std::vector<StageFault> collect(std::uint32_t slot) = 0;
};

class Replayer {
 public:
  virtual ~Replayer() = default;

  /// Whether a launch gains by being in a batch without bands.
  [[nodiscard]] virtual bool takes(const Stage& stage) const = 0;
  [[nodiscard]] virtual bool runs_bands() const = 0;
  virtual std::unique_ptr<Replay> prepare(Queue& queue, Batch batch) = 0;
};

}  // namespace dc::runtime
