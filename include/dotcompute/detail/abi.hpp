// What the compiler embeds for each kernel, and how the runtime calls it. Every field of an image is eight bytes wide,
// so the compiler writes one as a list of words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace dc::abi {

/// Changes whenever a layout in this file does. The runtime refuses an image of another version.
inline constexpr std::uint64_t version = 3;

enum KernelFlags : std::uint16_t {
  grid_kernel = 1U << 0,  ///< Runs whole groups; otherwise it is a `for_each`.
  unchecked = 1U << 1,
  fast_math = 1U << 2,
  serial = 1U << 3,         ///< Each item is a long loop of its own, so the kernel has no vector code and no guard.
  no_cpu_code = 1U << 4,    ///< It is never launched on `cpu`.
  sixteen_lanes = 1U << 5,  ///< Its rows are sixteen items wide, so its vectors must be too.
  /// One of a query's many, which is waited for at once. It may not store its own pointers, which would not last. To
  /// save compile time, only the code that is likely to run is optimised.
  query = 1U << 6,
  cpu_only = 1U << 7,  ///< It is launched on no other device, so its image has no IR.
  // The compiler finds out the rest.
  prints = 1U << 8,
  uses_f64 = 1U << 9,
  debug_info = 1U << 10,
  unoptimised = 1U << 11,
  merges = 1U << 12,       ///< On the CPU each box ends with atomics on a shared buffer, so there should be few boxes.
  cooperative = 1U << 13,  ///< It has a grid barrier, so all its groups must run at once.
  roams = 1U << 14,        ///< A row of its items may cross many rows of a buffer, so the CPU should run it in tiles.
};

/// A buffer among the arguments. The kernel sees memory through roots, and each access is checked against one.
struct Root {
  std::uint64_t argument_offset;  ///< Where its `detail::Handle` lies in the argument block.
  std::uint64_t element_bytes;
  std::uint64_t alignment;
  std::uint64_t read;     ///< 0 or 1.
  std::uint64_t written;  ///< 0 or 1.
  const char* name;       ///< The capture's or the parameter's.
};

/// Kernels never see a machine address. In the block that a launch passes, the `data` word of root `index` holds this
/// instead. `low_bits` is the real address, or the offset in an allocation that is aligned to 256 bytes.
constexpr std::uint64_t virtual_address(std::uint64_t index, std::uint64_t low_bits = 0) {
  return ((index + 1) << 48U) | (low_bits & 255U);
}

/// No root is larger than this, which keeps offsets apart from the index in a virtual address.
inline constexpr std::uint64_t max_root_bytes = std::uint64_t{1} << 45U;

enum class SiteKind : std::uint64_t {  // NOLINT(performance-enum-size): one word of an image.
  range,    ///< `text` names the access, as in "read of 'x'". The fault has the index and the extent, in elements.
  span,     ///< The same for an access to several elements. The extent counts the indices at which it could start.
  failure,  ///< `text` is the whole reason.
  print,    ///< `text` is the format, and `types` has a letter a value.
};

/// A place in the user's source that can fault or print.
struct Site {
  SiteKind kind;
  const char* text;
  const char* types;  ///< i: int64, u: uint64, f: float bits, d: double bits, b: bool, c: char.
  const char* file;
  std::uint64_t line;
};

/// The first fault of a launch.
struct Fault {
  std::uint64_t site;                 ///< One more than the index in `KernelImage::sites`; 0 while there is no fault.
  std::array<std::uint64_t, 3> item;  ///< Its global id.
  std::int64_t index;
  std::uint64_t extent;
};

/// One launch, as the CPU code and the guard see it.
struct Launch {
  const std::byte* arguments;  ///< A copy of the argument block with virtual addresses in it, aligned as the original.
  void* const* roots;          ///< The machine address of each root. The guard does not read it.
  std::array<std::uint64_t, 3> extent;      ///< Items of a `for_each`, or groups of a grid.
  std::array<std::uint64_t, 3> group_size;  ///< Ones for a `for_each`.
  std::uint64_t shared_bytes;               ///< Group memory that is sized at launch.
  void (*print)(const Launch* launch, std::uint64_t site_index, const std::uint64_t* values);
};

/// A part of a launch's extent. It is never empty.
struct Box {
  std::array<std::uint64_t, 3> begin;
  std::array<std::uint64_t, 3> end;
};

/// Says whether the fast version of a kernel may run this box. It proves that the checks which that version dropped
/// would pass, and that its 32-bit indices suffice. The caller must also know that no written root overlaps another.
using Guard = bool(const Launch* launch, const Box* box);

/// Runs a box on the calling thread. On a fault it fills in `fault` and abandons the rest of the box.
using Body = void(const Launch* launch, const Box* box, std::byte* scratch, Fault* fault);

/// The kernel as machine code for one instruction set.
struct CpuCode {
  Body* checked;  ///< Null if this set was not built; the scalar one always is.
  Body* fast;     ///< May equal `checked`.
  /// Items a step. Boxes whose width in x is a multiple of it run fastest.
  std::uint64_t lanes;
  /// `scratch` is aligned to 256 and holds `scratch_bytes + shared_bytes + scratch_bytes_per_item * items`, where
  /// `items` is the size of a group with x rounded up to a multiple of 64.
  std::uint64_t scratch_bytes;
  std::uint64_t scratch_bytes_per_item;
};

/// Indices into `KernelImage::cpu`. `avx2` is x86-64-v3 and `avx512` is x86-64-v4.
enum Isa : std::uint8_t { scalar, avx2, avx512, neon, isa_count };

/// A `dc::Constant` in the argument block.
struct Marked {
  std::uint64_t offset;
  std::uint64_t size_bytes;
};

/// Device code that was compiled at build time.
struct Binary {
  const char* key;
  const std::byte* data;
  std::uint64_t size_bytes;
};

struct KernelImage {
  std::uint64_t version;
  std::uint64_t flags;                ///< `KernelFlags`.
  std::array<std::uint64_t, 2> hash;  ///< Of the IR, the options and the compiler's version.
  const char* name;                   ///< "blur", or "lambda at blur.cpp:14".
  std::uint64_t argument_bytes;
  std::uint64_t root_count;  ///< Every handle in the argument block, in order of offset, even an unused one.
  const Root* roots;
  std::uint64_t site_count;
  const Site* sites;
  /// A group needs `group_bytes + group_bytes_per_item * items` of group memory, besides what the launch sizes.
  std::uint64_t group_bytes;
  std::uint64_t group_bytes_per_item;
  std::uint64_t private_bytes;  ///< An item's local arrays.
  std::uint64_t cost;           ///< A rough count of the operations that an item runs; huge if it has an open loop.
  const char* checked_ir;       ///< IR text that is right for any launch.
  const char* fast_ir;          ///< IR text that is right where `guard` holds.
  Guard* guard;
  std::array<CpuCode, isa_count> cpu;
  std::uint64_t binary_count;
  const Binary* binaries;
  std::uint64_t marked_count;
  const Marked* marked;
};

}  // namespace dc::abi
