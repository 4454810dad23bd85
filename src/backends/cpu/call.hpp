// What it takes to call a kernel's machine code.
#pragma once

#include <array>

#include "runtime/backend.hpp"

namespace dc::cpu {

/// In the units of `work_of`: about two microseconds, which is what it takes to share a job.
inline constexpr double tiny_work = 8192;

/// Rows are cut at multiples of this, which no vector is wider than and no cache line of bytes is longer than.
inline constexpr std::uint64_t cut_items = 64;

/// The widest code that was built and that `isa` can run.
const abi::CpuCode& code_for(const abi::KernelImage& image, abi::Isa isa);

std::size_t scratch_bytes(const abi::CpuCode& code, const abi::Launch& launch);

/// Vector steps times `KernelImage::cost`, for `width` items or groups of one row.
double work_of(const abi::KernelImage& image, const abi::CpuCode& code, const abi::Launch& launch, std::uint64_t width);

/// A launch that can print.
struct Call : abi::Launch {
  Call(const abi::KernelImage& image, const abi::Launch& launch);

  /// Returns the box's first fault.
  [[nodiscard]] abi::Fault run(abi::Body* body, const abi::Box& box, std::byte* scratch) const {
    abi::Fault fault{};
    (image->flags & abi::roams) != 0 ? run_in_tiles(body, box, scratch, fault) : body(this, &box, scratch, &fault);
    return fault;
  }
  void run_in_tiles(abi::Body* body, const abi::Box& box, std::byte* scratch, abi::Fault& fault) const;

  const abi::KernelImage* image;
};

/// Memory that is the calling thread's own until this is destroyed, aligned to 256. A thread has one at a time.
class Scratch {
 public:
  explicit Scratch(std::size_t size_bytes) : data_(size_bytes <= stack_.size() ? stack_.data() : lasting(size_bytes)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() = default;

  /// Null if the host is out of memory, which `shortage` puts in words.
  [[nodiscard]] std::byte* data() const { return data_; }
  static runtime::Fault shortage(std::size_t size_bytes);

 private:
  static std::byte* lasting(std::size_t size_bytes) noexcept;

  /// So that most kernels need no memory that lasts.
  alignas(256) std::array<std::byte, std::size_t{8} << 10U> stack_;
  std::byte* data_;
};

}  // namespace dc::cpu
