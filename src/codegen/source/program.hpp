// A kernel as source for a device's own compiler, and how to call it.
#pragma once

#include <string>
#include <vector>

#include "codegen/source/dialect.hpp"

namespace dc::source {

/// The first parameter of every entry.
struct LaunchWords {
  std::array<std::uint64_t, 3> extent;
  std::array<std::uint64_t, 3> first_group;  ///< Of this dispatch, where a launch takes several.
  std::uint64_t shared_bytes;
};

/// A parameter that points into device memory.
struct Pointer {
  enum Kind : std::uint8_t {
    buffer,
    arguments,  ///< A copy of the argument block, if it is too large to pass by value.
    claim,      ///< A 32-bit word that is 0 until an item faults.
    fault,      ///< An `abi::Fault`, which the first item to fault fills in.
    log,        ///< See `read_log`.
    meeting,    ///< A 32-bit word for the grid barrier. It starts as 0, and each launch leaves it fit for the next.
  };
  Kind kind;
  std::uint32_t root = 0;
};

/// The parameters of a program's entries are `LaunchWords`, then the argument block unless `argument_bytes` is 0 or a
/// pointer stands for it, then the pointers, and then group memory if the dialect passes it.
struct Interface {
  /// As much of the block as the kernel reads, rounded up to whole words.
  std::size_t argument_bytes = 0;
  std::vector<Pointer> pointers;

  [[nodiscard]] bool has(Pointer::Kind kind) const;
  [[nodiscard]] bool passes_arguments() const { return argument_bytes != 0 && !has(Pointer::arguments); }
};

/// One block holds the fixed arrays, then those with an element for each item, and then the one that is sized at
/// launch.
struct GroupMemory {
  struct Size {
    std::size_t fixed_bytes = 0;
    std::size_t bytes_per_item = 0;  ///< With the count of items rounded up to a multiple of 16.
  };
  struct Array {
    std::uint32_t root;
    Size start;
  };

  std::vector<Array> arrays;
  Size size;  ///< Without the array that is sized at launch.

  [[nodiscard]] bool used() const { return !arrays.empty(); }
};

struct Entry {
  std::string name;
  unsigned items_per_thread = 1;
};

struct Program {
  std::string kernel_name;
  std::string source;
  ir::Kind kind = ir::Kind::ForEach;
  bool fast_math = false;
  /// The first serves any launch. A `for_each` may have a second, whose threads each run several items.
  std::vector<Entry> entries;
  Interface interface;
  GroupMemory group_memory;
  std::array<bool, 3> used_axes{};  ///< Of a `for_each`.
  unsigned subgroup_size = 1;
  ir::Choices choices{};
};

/// A program without its source, and a grid kernel for each entry. It still has all kinds of atomic.
struct Lowered {
  Program program;
  std::vector<ir::Function> bodies;
};

/// The first half of `generate`.
Lowered lower(const ir::Function& portable, const Target& target);

/// Checks, lowers and prints a kernel. Equal input gives equal source. Throws `Unsupported`.
Program generate(const ir::Function& kernel, const Target& target);

/// The log is this many 64-bit words. Its first counts the words after it that items asked for, and each line is its
/// site's index and then its values.
inline constexpr std::size_t log_words = std::size_t{1} << 21U;

}  // namespace dc::source
