// What the Clang side of the plugin knows about a kernel, and how the rest reports back to it.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/detail/abi.hpp"

namespace dc::compiler {

/// A `detail::Handle` in the argument block.
struct BufferSlot {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t element_bytes = 1;
  std::uint64_t alignment = 1;
  bool read_only = false;
  bool holds_pointers = false;
};

struct KernelSource {
  std::string name;
  std::uint64_t flags = 0;  ///< `abi::KernelFlags`.
  std::uint64_t argument_bytes = 0;
  std::uint64_t argument_alignment = 1;
  std::vector<BufferSlot> buffers;  ///< In order of offset.
  std::vector<abi::Marked> marked{};
};

/// Says whether a source file is a system header or one of ours. Faults and errors point at the caller of such code.
using LibraryTest = std::function<bool(std::string_view file)>;

struct Frame {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string function;
};

/// C++ that a kernel cannot run. The message continues "kernel 'name' ", and ends with what to write instead.
class Unsupported : public std::runtime_error {
 public:
  Unsupported(const std::string& message, std::vector<Frame> frames)
      : std::runtime_error(message), frames_(std::move(frames)) {}

  /// The call chain, innermost first.
  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  std::vector<Frame> frames_;
};

}  // namespace dc::compiler
