#pragma once

#include "graph/temporaries.hpp"

namespace dc::graph {

/// By buffer of a plan; null for one without memory of its own.
using Storages = std::span<detail::Storage* const>;

/// One call to a timeline: a launch, or a batch of them.
class Work {
 public:
  /// `launches` has one for each stage of `passes`, with its roots still to fill in.
  Work(const Draft& draft, std::span<const Pass> passes, std::vector<runtime::Stage> launches,
       std::span<const Buffer> buffers, runtime::Timeline& timeline);

  /// One call at a time.
  void run(Storages storages);

  /// What it does to memory.
  [[nodiscard]] std::span<const runtime::Access> accesses(Storages storages);

 private:
  /// Where an access comes from.
  struct Origin {
    std::uint32_t home;
    const abi::KernelImage* image;
    std::size_t root;
  };

  void bind(const Pass& pass, const Stage& stage, runtime::Stage& launch, std::span<const Buffer> buffers);
  [[nodiscard]] runtime::Flow flow_of(const Draft& draft, std::span<const Pass> passes,
                                      std::span<const Buffer> buffers) const;

  runtime::Timeline* timeline_;
  std::vector<runtime::Access> accesses_;
  std::vector<Origin> origins_;
  std::map<std::tuple<std::uint32_t, std::size_t, std::size_t>, std::uint32_t>
      numbers_;  ///< Of accesses, by home and range.
  std::shared_ptr<const runtime::Flow> flow_;
  std::optional<runtime::Stage> launch_;
  std::shared_ptr<runtime::Replay> replay_;

  // Kept so that a run allocates nothing.
  std::vector<runtime::Memory> memory_;
  std::vector<runtime::MemoryRange> roots_;
};

}  // namespace dc::graph
