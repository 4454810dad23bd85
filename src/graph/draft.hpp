// A segment while it is being planned.
#pragma once

#include <map>
#include <set>

#include "fusion/kernel.hpp"
#include "graph/recording.hpp"
#include "runtime/bands.hpp"

namespace dc::graph {

/// The ways to fuse, for saying why one was not taken.
enum class Way : std::uint8_t { any, merge, recompute, tile, bands };

struct Refusal {
  std::string why;
  std::optional<std::uint32_t> partner{};  ///< The step that it was tried with.
};

/// One kernel to run.
struct Stage {
  /// The steps whose code it runs, in order. One that is recomputed is among those of each of its readers.
  std::vector<std::uint32_t> steps;
  fusion::SharedKernel kernel{};  ///< Null if nothing is proven of it.
  bool is_built = false;          ///< It runs `kernel`, and not its one step as that was compiled.
  std::vector<Use> uses{};
  std::vector<std::string> deeds{};  ///< What was done to it, in words.
  std::map<Way, Refusal> refusals{};
  std::optional<std::uint32_t> at_risk{};  ///< The step that may fault.

  /// Takes in the steps and the deeds of another.
  void absorb(const Stage& other);
  void become(fusion::SharedKernel built);
};

/// Stages that run as one: a single stage, or a chain in bands.
struct Pass {
  [[nodiscard]] std::vector<fusion::SharedKernel> kernels() const;

  std::vector<Stage> stages;
  std::optional<runtime::Bands> bands{};
  std::vector<std::uint32_t> windows{};  ///< The buffer in each.
};

struct Draft {
  /// That of its last step.
  [[nodiscard]] const std::string& label(const Stage& stage) const { return labels[stage.steps.back()]; }
  [[nodiscard]] std::string all_labels(const Stage& stage, std::string_view separator = ", ") const;
  /// Whether only this segment can see a buffer's values.
  [[nodiscard]] bool is_private(std::uint32_t buffer) const { return private_buffers.contains(buffer); }

  Segment steps;  ///< With each life of a temporary as a buffer of its own.
  std::vector<std::string> labels;
  std::vector<std::size_t> traffic_bytes;  ///< Of each step by itself.
  std::set<std::uint32_t> private_buffers;
  /// The private buffers whose old values no run reads, each with the step that first writes it.
  std::map<std::uint32_t, std::size_t> temporaries;
  std::vector<Pass> passes;
  std::vector<std::uint32_t> removed{};  ///< The steps whose results nothing reads.
};

/// Analyses launches, and parses each kernel once.
class Analyst {
 public:
  Analyst(runtime::DeviceState& device, bool may_build) : device_(device), may_build_(may_build) {}

  Stage stage_for(const Step& step, std::uint32_t number);

 private:
  const std::shared_ptr<const ir::Function>& code_of(const abi::KernelImage& image, runtime::Version version);

  runtime::DeviceState& device_;
  bool may_build_;
  std::map<std::pair<const abi::KernelImage*, runtime::Version>, std::shared_ptr<const ir::Function>> code_;
};

/// "#2 lambda at blur.cpp:14", or "#2 blur at blur.cpp:14".
std::string label_for(const Step& step);

bool any_overlap(std::span<const Use> uses);

/// The bytes that a pass reads from memory and writes to it.
std::size_t traffic_of(const Pass& pass);

}  // namespace dc::graph
