// The IR: scalar SSA values in structured control flow, with memory reached through roots. docs/ir.md is the manual.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dotcompute/detail/abi.hpp"
#include "dotcompute/detail/builtins.hpp"

namespace dc::ir {

enum class Type : std::uint8_t { Void, Bool, I8, I16, I32, I64, F16, BF16, F32, F64 };

unsigned bit_width(Type type);
inline unsigned size_bytes(Type type) { return (bit_width(type) + 7) / 8; }
inline bool is_integer(Type type) { return type >= Type::I8 && type <= Type::I64; }
inline bool is_float(Type type) { return type >= Type::F16; }
/// The integer type of 8, 16, 32 or 64 bits.
Type integer_type(unsigned bits);
std::string_view name(Type type);

/// Keeps the bits that `type` has. Constants and interpreted values are held in this form.
std::uint64_t truncate(std::uint64_t bits, Type type);
std::int64_t sign_extend(std::uint64_t bits, Type type);

enum class Op : std::uint8_t {
#define OP(name, ...) name,
#include "ir/ops.def"
};

/// How the types of an op's operands and result go together.
enum class Signature : std::uint8_t {
  Integer,       ///< All are one integer type.
  Bits,          ///< All are one integer type, or bool.
  Float,         ///< All are f32, or all f64.
  Math,          ///< As `Float`, and a function of the C library.
  IntCompare,    ///< One integer type to bool.
  FloatCompare,  ///< f32 or f64 to bool.
  Convert,
  Query,       ///< No operands, to i32 or i64.
  Collective,  ///< All are one of i32, i64, f32 and f64.
  Special,
};

enum class Effects : std::uint8_t { Pure, Read, Write, Fault, Group, Subgroup, Construct, Terminator };

struct OpInfo {
  Op op;
  std::string_view text;
  int operands;
  Signature signature;
  Effects effects;
};

std::span<const OpInfo> all_ops();
inline const OpInfo& info(Op op) { return all_ops()[static_cast<std::size_t>(op)]; }
inline bool is_pure(Op op) { return info(op).effects == Effects::Pure; }
inline bool is_construct(Op op) { return info(op).effects == Effects::Construct; }
inline bool is_terminator(Op op) { return info(op).effects == Effects::Terminator; }
inline bool accesses_memory(Op op) { return op >= Op::Load && op <= Op::CompareExchange; }
inline bool is_atomic(Op op) { return op >= Op::AtomicLoad && op <= Op::CompareExchange; }
inline bool writes_memory(Op op) { return accesses_memory(op) && op >= Op::Store && op != Op::AtomicLoad; }
inline bool is_division(Op op) { return op >= Op::SDiv && op <= Op::URem; }
inline bool is_named_barrier(Op op) { return op == Op::BarrierArrive || op == Op::BarrierSync; }
inline bool is_mma(Op op) { return op == Op::MmaF16 || op == Op::MmaBF16; }
/// Whether the op gives its values as `results`.
inline bool has_results(Op op) { return is_construct(op) || op == Op::LoadWide || op == Op::Ptx || is_mma(op); }
/// A pure op that takes a cycle or two, and so is better run for nothing than branched around.
bool is_cheap(Op op);
bool is_commutative(Op op);
/// The integer comparison that, with its operands swapped, is true when `comparison` is false.
Op negated(Op comparison);

enum class Space : std::uint8_t {
  Global,     ///< A buffer. These roots come first, in the order of `abi::KernelImage::roots`.
  Arguments,  ///< The argument block, where the kernel indexes into it. Read-only.
  Constant,   ///< A table.
  Group,
  Private,
};

/// A stretch of memory that accesses are checked against.
struct Root {
  std::string name;
  Space space = Space::Private;
  /// Outside global memory a root has one element, unless `sizing` says otherwise.
  std::uint64_t element_bytes = 1;
  std::uint64_t alignment = 1;
  abi::Sizing sizing = abi::Sizing::fixed;  ///< Of group memory.
  /// Of a buffer: the argument block has its virtual address here, and its count of elements in the next word.
  std::uint64_t argument_offset = 0;
  std::vector<std::uint8_t> data{};  ///< Of a table.
};

/// The bytes at `index * scale + offset` in a root.
struct Access {
  std::uint32_t root = 0;
  std::uint64_t scale = 1;
  std::uint64_t offset = 0;
  /// The address is a multiple of this. It may be less than the value's size, or more.
  std::uint64_t alignment = 1;

  bool operator==(const Access&) const = default;
};

struct AtomicMode {
  abi::AtomicOp op = abi::AtomicOp::exchange;
  abi::Order order = abi::Order::relaxed;
  abi::Scope scope = abi::Scope::device;
};

struct Location {
  std::uint32_t file = 0;  ///< An index into `Function::files`.
  std::uint32_t line = 0;  ///< 0 if unknown.

  bool operator==(const Location&) const = default;
};

/// A place that can fault or print; see `abi::Site`. Passes keep the table as the importer made it.
struct Site {
  abi::SiteKind kind = abi::SiteKind::failure;
  std::string text;
  std::string types;
  Location location;

  bool operator==(const Site&) const = default;
};

struct Node;

/// Nodes in the order that they run. A value is visible to the rest of its region, nested regions included.
using Region = std::vector<Node*>;

/// All of a node but its links to others.
struct Attributes {
  Op op = Op::Constant;
  Type type = Type::Void;
  std::uint64_t immediate = 0;
  Access access{};
  AtomicMode atomic{};
  /// Of `add`, `sub`, `mul` and `shl`: no item that runs it overflows as a signed number, whatever its type.
  bool no_wrap = false;
  Location location{};
  std::string name{};  ///< The user's name for the value, if it has one. It may hold any character.
  std::string text{};  ///< Of `ptx`.
};

/// An instruction and, unless its type is void, the value that it gives.
struct Node : Attributes {
  std::uint32_t id = 0;  ///< Below `Function::node_count()`, for side tables.
  std::vector<Node*> operands;
  Node* target = nullptr;  ///< What an `exit` or `repeat` goes to, or what a `param` or `result` belongs to.
  std::vector<Region> regions;
  std::vector<Node*> params;
  std::vector<Node*> results;

  [[nodiscard]] const Attributes& attributes() const { return *this; }
  [[nodiscard]] bool is_constant() const { return op == Op::Constant; }
  [[nodiscard]] bool is_constant(std::int64_t value) const;
  [[nodiscard]] std::int64_t signed_value() const { return sign_extend(immediate, type); }
};

enum class Kind : std::uint8_t { ForEach, Grid, Helper };

/// What tuning has settled. None changes a result, and 0 leaves one to the code generator's own rules.
struct Choices {
  unsigned lanes = 0;     ///< Items a step on the CPU.
  unsigned native = 0;    ///< 1 compiles for the very processor that runs it, and not for its whole instruction set.
  unsigned prefetch = 0;  ///< 1 leaves fetching ahead to the processor.
  unsigned streams = 0;   ///< On the CPU, 1 keeps all stores in the cache and 2 lets any output bypass it.
  unsigned unroll = 0;    ///< Turns of an innermost loop that run as one.
  unsigned items_per_thread = 0;  ///< These three are for a `for_each` on a GPU.
  unsigned group_items = 0;
  unsigned group_width = 0;

  bool operator==(const Choices&) const = default;
};

inline constexpr std::array<std::pair<std::string_view, unsigned Choices::*>, 8> choice_names{{
    {"lanes", &Choices::lanes},
    {"native", &Choices::native},
    {"prefetch", &Choices::prefetch},
    {"streams", &Choices::streams},
    {"unroll", &Choices::unroll},
    {"items_per_thread", &Choices::items_per_thread},
    {"group_items", &Choices::group_items},
    {"group_width", &Choices::group_width},
}};

/// All of a function but its code.
struct Declaration {
  std::string name;
  Kind kind = Kind::ForEach;
  bool fast_math = false;
  /// The launch passed its guard, so no written buffer overlaps another, and `small_limits` hold.
  bool guarded = false;
  /// It stands in for code that was compiled before and must give the same bits, so ops that a device may round in its
  /// own way are not folded.
  bool rebuilt = false;
  Choices choices{};
  std::uint64_t argument_bytes = 0;
  std::vector<Root> roots;
  std::vector<Site> sites;
  std::vector<std::string> files;
};

/// What every guard demands.
namespace small_limits {
inline constexpr std::int64_t count = (std::int64_t{1} << 31) - (1 << 16);  ///< Items an axis; elements a buffer.
inline constexpr std::int64_t bytes = std::int64_t{1} << 33;                ///< Of a buffer.
}  // namespace small_limits

/// Owns its nodes. Passes build a new function with a `Rewriter` instead of editing one.
class Function : public Declaration {
 public:
  Function() = default;
  explicit Function(Declaration declaration) : Declaration(std::move(declaration)) {}
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  Function(Function&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque allocates when it moves.
  Function& operator=(Function&&) = default;
  ~Function() = default;

  /// Makes a node that is in no region yet.
  Node* create(Attributes attributes, std::vector<Node*> operands = {});
  /// Equal constants are one node.
  Node* constant(Type type, std::uint64_t bits);
  /// Adds a parameter to `loop`, or to the function if that is null.
  Node* add_param(Node* loop, Type type);
  Node* add_result(Node* owner, Type type);
  std::uint32_t add_root(Root root);
  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }

  std::vector<Node*> params;  ///< Only a helper has any.
  Region body;

 private:
  std::deque<Node> nodes_;
  std::map<std::pair<Type, std::uint64_t>, Node*> constants_;
};

/// Visits each node of `region` in order, a construct before its contents.
template <class Visit>
void walk(const Region& region, const Visit& visit) {
  for (Node* node : region) {
    visit(node);
    for (const Region& inner : node->regions) walk(inner, visit);
  }
}

/// Whether `region` holds, at any depth, a node that passes `test`.
template <class Test>
bool contains(const Region& region, const Test& test) {
  for (const Node* node : region) {
    if (test(node)) return true;
    for (const Region& inner : node->regions) {
      if (contains(inner, test)) return true;
    }
  }
  return false;
}

/// How many times each node is an operand, by id.
std::vector<std::uint32_t> count_uses(const Function& fn);

/// Whether any op, atomics included, reads or writes a root.
bool is_read(const Function& fn, std::uint32_t root);
bool is_written(const Function& fn, std::uint32_t root);

/// The `abi::KernelFlags` that follow from the code.
std::uint64_t flags_of(const Function& fn);

/// The bytes that the roots of one kind take together, or for each item.
std::uint64_t bytes_in(const Function& fn, Space space, abi::Sizing sizing);

/// The type of the values that a memory op moves, and how many it moves.
Type accessed_type(const Node& node);
std::size_t accessed_count(const Node& node);

}  // namespace dc::ir
