#pragma once

#include "dotcompute/detail/arguments.hpp"
#include "dotcompute/detail/storage.hpp"
#include "runtime/flow.hpp"

namespace dc::runtime {

/// Takes the launches of a stream that is recording a graph, and watches what else its thread does to buffers, since
/// that would happen at once and only once. The checks throw.
class Recorder {
 public:
  virtual ~Recorder() = default;

  /// `launch` has its arguments as the user passed them.
  virtual void add_launch(const detail::KernelCode& code, const abi::Launch& launch,
                          std::span<const Access> accesses) = 0;
  virtual void note_new(const detail::Storage* storage) = 0;
  virtual void check_host_access(const detail::Storage* storage, detail::HostAccess access) = 0;
  /// Of a launch on another stream.
  virtual void check_launch(const abi::KernelImage& image, std::span<const Access> accesses) = 0;
};

/// Null unless this thread is recording.
inline constinit thread_local Recorder* thread_recorder = nullptr;

}  // namespace dc::runtime
