// What the printer needs to know of a language and a device. A dialect is data.
#pragma once

#include <optional>
#include <stdexcept>

#include "ir/ir.hpp"

namespace dc::source {

/// A set of types.
using Types = std::uint16_t;

template <class... Each>
constexpr Types types(Each... each) {
  return static_cast<Types>(((1U << static_cast<unsigned>(each)) | ...));
}

inline constexpr Types any_type = 0xffff;

/// How to write an op. The first rule that fits is used, and an op that has none must have been lowered.
///
/// Integer variables are unsigned. In `text`:
/// - `$0` is an operand, `$s0` the same as a signed number, `$w0` widened to 32 bits or more, `$c0` as a shift count;
/// - `$T` is the type of the result, or of what is accessed, and `$S` its signed form;
/// - `$l` is the memory that is accessed, `$m` its address space, and `$o` the suffix of an atomic's scope;
/// - `$n` is the op's own name, and `$f` the suffix of a float function;
/// - `$i` is the immediate, and `$a` the letter of that axis.
struct Rule {
  enum When : std::uint8_t { always, no_wrap, fast_math, has_immediate };

  ir::Op op;
  std::string_view text;
  Types result = any_type;
  Types operand = any_type;  ///< The first.
  When when = always;
  std::optional<abi::AtomicOp> atomic{};
  unsigned level = 0;         ///< The least `Target::level`.
  std::string_view helper{};  ///< A definition that `text` needs.
};

/// Fields with braces are fmt strings.
struct Dialect {
  std::string_view name;
  /// Defines u8 to u64, i8 to i64, f32, f64 and their vectors, and the macros DC_FUNCTION and DC_GLOBAL.
  std::string_view prelude;
  std::span<const Rule> rules;  ///< They come before those that the C family shares.
  std::string_view entry;
  std::array<std::string_view, 5> spaces;          ///< Qualifiers of a pointer, by `ir::Space`.
  std::array<std::string_view, 3> scope_suffixes;  ///< By `abi::Scope`.
  unsigned scoped_atomics_level;                   ///< Below it, atomics come only in device scope.
  std::string_view float_suffix;
  std::string_view long_suffix;
  std::string_view restricted;
  std::string_view table;   ///< What a table's declaration starts with.
  std::string_view vector;  ///< A value, from its type and its elements.
  std::string_view vote;    ///< A barrier that says whether any item passed true. Empty if there is none.
  std::string_view unroll;  ///< A line that takes a count and comes before a loop. Empty if there is none.
  /// If a parameter cannot point into an allocation, an offset follows each.
  bool passes_offsets;
  /// One of these declares `group_memory`.
  std::string_view group_memory_parameter;
  std::string_view group_memory_declaration;
};

extern const Dialect cuda;
extern const Dialect opencl;

struct Target {
  const Dialect* dialect = nullptr;
  /// CUDA: the architecture, as in 90 for sm_90. OpenCL: how many of the two extensions for 64-bit atomics it has.
  unsigned level = 0;
  unsigned subgroup_size = 1;
  bool f64 = true;
  /// Its compiler cannot be trusted with a barrier inside a construct. Needs a dialect with `goto`.
  bool needs_one_barrier = false;
  /// It takes inline PTX, and has named barriers.
  bool ptx = false;
  std::size_t parameter_bytes = 1024;
  std::size_t table_bytes = SIZE_MAX;
};

constexpr Target cuda_target(unsigned architecture) {
  return {.dialect = &cuda, .level = architecture, .subgroup_size = 32, .ptx = true, .parameter_bytes = 4096};
}

/// A kernel needs what its target lacks. The message continues "kernel 'name' ".
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Null if the target cannot write this op as it is.
const Rule* find_rule(const Target& target, const ir::Node& node, bool fast_math = false);

/// Whether the target has an op that needs no more than its type to be known.
bool has_op(const Target& target, ir::Op op, ir::Type type);

}  // namespace dc::source
