#pragma once

#include <functional>

#include "dotcompute/detail/entry.hpp"
#include "runtime/faults.hpp"
#include "runtime/replay.hpp"

namespace dc::runtime {

/// What a launch does to one root. `storage` is null if it does nothing.
struct Access {
  detail::Storage* storage = nullptr;
  Range range;
  bool read = false;
  bool written = false;
};

/// The user's launches that one launch or replay stands for, so that faults spread as they would have among those.
struct Flow {
  struct Use {
    /// An index into the launch's accesses, which gives the storage. Any higher number is a buffer without one.
    std::uint32_t place;
    Range range;
    bool read;
    bool written;
    bool is_fresh;  ///< The storage held another buffer until now.
  };
  struct Member {
    const abi::KernelImage* image;
    std::vector<Use> uses;
    std::optional<std::uint32_t> stage;  ///< The one whose fault it shares.
  };

  /// The flow of a launch that stands only for itself.
  static Flow of(const abi::KernelImage& image, std::span<const Access> accesses);

  /// Taints what each member writes with its own fault, which `report` makes known, and with those of what it reads.
  void spread(std::span<const Access> accesses, std::span<const StageFault> faults,
              const std::function<SharedFault(const Fault&, const abi::KernelImage&)>& report) const;

  std::vector<Member> members;
};

}  // namespace dc::runtime
