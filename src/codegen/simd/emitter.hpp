// The state of lowering one body. Its methods are spread over this folder by subject.
#pragma once

#include <llvm/IR/DIBuilder.h>

#include <map>
#include <set>

#include "codegen/simd/lower.hpp"
#include "codegen/simd/scratch.hpp"
#include "codegen/simd/shapes.hpp"
#include "codegen/simd/vectors.hpp"

namespace dc::simd {

/// One pure op, on scalars or on vectors. A math function that is still an op is called for each lane of `mask`.
Value* compute(Vectors& v, const ir::Node& node, const Values& operands, Value* mask, bool fast_math);

/// What an atomic op leaves in memory. It works on vectors too.
Value* combine(Vectors& v, abi::AtomicOp op, Value* old, Value* value);
/// Combines the lanes of `mask` into one value.
Value* reduce(Vectors& v, abi::AtomicOp op, Value* mask, Value* values);
/// The operand with which an atomic op changes nothing.
llvm::Constant* identity(Vectors& v, const ir::Node& update);

inline std::string span_symbol(const Body& body) { return body.symbol + "_span"; }
inline std::string border_symbol(const Body& body) { return body.symbol + "_border"; }

/// Emits a kernel or a guard into an empty function.
///
/// Code runs under a mask, and only while some lane of that mask is on, so a uniform access or check needs no test.
class Emitter {
 public:
  Emitter(llvm::Function& function, const Body& body, const Target& target, llvm::DISubprogram* debug_scope);

  void run();

 private:
  using Node = ir::Node;

  enum Parameter : std::uint8_t { launch_parameter, box_parameter, scratch_parameter, fault_parameter };

  /// A linear value: lane 0's, as an i64, and the scalar test that the other lanes follow from it.
  struct Line {
    Value* base = nullptr;
    Value* holds = nullptr;
  };

  /// What a jump to a construct needs.
  struct Label {
    llvm::BasicBlock* end = nullptr;
    llvm::BasicBlock* header = nullptr;
    llvm::AllocaInst* arrived = nullptr;   ///< The lanes that have left it for its end; for a phase, its vote.
    llvm::AllocaInst* repeated = nullptr;  ///< The lanes that take another turn.
    std::optional<bool> outcome{};         ///< Of an `if` that the loop around it has made the same for all lanes.
    const Node* first_exit = nullptr;      ///< If no other comes before it, it has no other lanes' results to keep.
  };

  using Corners = std::array<Value*, 6>;  ///< The words of an `abi::Box`.

  template <class T>
  struct Cached {
    T value{};
    std::size_t scope = SIZE_MAX;
  };

  // entry.cpp
  void emit_prologue();

  void run_vectors(Value* begin, Value* end, llvm::function_ref<void(Value*)> body);
  void run_to_end(const ir::Region& region);
  Corners own_box();
  void call_on(const std::string& symbol, const Corners& corners);
  Value* field(Value* record, std::size_t offset, llvm::Type* type = nullptr);
  Value* query(const Node& node);

  // items.cpp
  void emit_items();

  // groups.cpp
  void emit_groups();
  void emit_phase(const Node& phase);
  Value* busy_width(const Node& phase);
  [[nodiscard]] bool is_same_for_all(const Node& phase) const;

  // values.cpp
  void emit(const ir::Region& region);
  void emit(const Node& node);
  Value* call_runtime(const char* name, llvm::Type* result);
  Value* scalar(const Node* node);
  Value* vector(const Node* node);
  Value* either(const Node* node) { return shapes_.is_uniform(node) ? scalar(node) : vector(node); }
  Value* compute_vector(const Node& node);
  Value* compare_line(const Node& node);

  // linear.cpp
  Line line(const Node* node);
  Line exact_line(const Node* node);
  Line derive_line(const Node& node);
  Line derive_limited(const Node& node);
  Line derive_periodic(const Node& node);
  std::pair<Value*, Value*> extremes(Value* base, const Node* node);
  Value* both(Value* a, Value* b);

  // control_flow.cpp
  void emit_construct(const Node& construct);
  void emit_if(const Node& branch);
  void emit_loop(const Node& loop);
  void emit_inner(const ir::Region& region, const Node& construct, llvm::BasicBlock* done);
  void emit_jump(const Node& jump);
  void hand_over(const std::vector<Node*>& values, const std::vector<Node*>& receivers, bool blends);
  void declare(const std::vector<Node*>& carried);
  void receive(const std::vector<Node*>& carried);

  // memory.cpp
  void emit_load(const Node& load);
  void emit_store(const Node& store);
  Value* address(const Node& access, Value* index, std::size_t field = 0, Value* lane = nullptr);
  Value* addresses(const Node& access, std::size_t field);
  [[nodiscard]] bool is_interleaved(const Node& access) const;
  [[nodiscard]] std::int64_t words_apart(const Node& access) const;
  Value* is_in_root(const Node& access, Value* index, std::uint64_t skipped, std::uint64_t bytes);
  Values load_block(const Node& load, std::int64_t apart);
  void store_blended(const Node& store, Value* value, Value* start);
  void store_block(const Node& store, std::int64_t apart);
  Value* gather(const Node& load, std::size_t field);
  Value* gather_narrow(const Node& load, std::size_t field);
  Values gather_fields(const Node& load);
  Values gather_record(const Node& load);
  Values broadcast(const Node& load, Value* index);
  void scatter(const Node& store, std::size_t field);
  llvm::Instruction* tagged(llvm::Instruction* instruction, const Node& access);

  // neighbours.cpp
  /// Loads whose indices differ by constants, by that constant.
  struct Row {
    std::multimap<std::int64_t, const Node*> loads;
    std::int64_t own_offset;  ///< That of the load that is being emitted.
  };
  /// Returns whether the load, which is in `region`, now has its value.
  bool load_with_neighbours(const ir::Region& region, const Node& load);
  [[nodiscard]] Row row_of(const ir::Region& region, const Node& first) const;
  std::map<std::int64_t, Value*> shift_along(const Row& row, const Node& load);
  std::map<std::int64_t, Value*> gather_pair(const Row& row, const Node& load);

  // streaming.cpp
  void plan_streams();
  Value* skew_of_row(Value* first, Value* end);
  void store_whole(const Node& store, llvm::function_ref<Value*()> block, Value* start);
  void finish_streams();

  // prefetch.cpp
  void prefetch_ahead(const Node& load, Value* start, std::int64_t bytes);
  void emit_prefetches();
  Value* drift(const Node* value, int depth);

  // totals.cpp
  void choose_totals();
  void open_totals();
  void close_totals();
  void unless_identity(const Node& update, Value* value, Vectors::Body body);
  void for_copy(const Total& total, std::uint64_t step, llvm::function_ref<void(Value* address, Value* offset)> body);

  // accumulators.cpp
  void open_accumulators(const ir::Region& region, ir::Space space);
  bool accumulate(const Node& update);
  void close_accumulators(const ir::Region& region, ir::Space space);

  // atomics.cpp
  void emit_atomic(const Node& atomic);
  void emit_update(const Node& atomic, bool is_shared);
  Value* atomic_at(const Node& atomic, Value* address, const Values& operands, bool is_shared);

  // subgroups.cpp
  Value* subgroup_op(const Node& node);

  // faults.cpp
  void emit_check(const Node& check);
  void emit_assert(const Node& assertion);
  void emit_print(const Node& print);
  void fault(const Node& node, Value* lane, Value* index, Value* extent);
  void fault_if(Value* condition, Vectors::Body report);
  void emit_fault_exit();

  llvm::Function& function_;
  const Body& body_;
  const ir::Function& fn_;
  Vectors v_;
  Shapes shapes_;
  Scratch scratch_;
  std::vector<std::uint32_t> uses_;
  llvm::DISubprogram* debug_scope_;

  /// A scalar or a vector, by node. A linear value is worked out where it is used, in the form that is needed there.
  std::vector<Value*> values_;
  std::vector<Cached<Value*>> vectors_;
  std::vector<Cached<Line>> lines_;
  std::vector<llvm::AllocaInst*> variables_;
  std::vector<Label> labels_;

  std::vector<const Node*> loops_;  ///< The loops and the phase around the code that is being emitted.
  Value* mask_ = nullptr;
  llvm::BasicBlock* done_ = nullptr;  ///< Where to go when no lane is left in the current region.

  Value* arguments_ = nullptr;
  Value* frame_ = nullptr;
  Value* frames_ = nullptr;
  std::vector<Value*> roots_;
  std::vector<Value*> root_bytes_;
  std::vector<std::pair<llvm::MDNode*, llvm::MDNode*>> alias_scopes_;
  std::array<Value*, 3> ids_{};  ///< Of lane 0: global in a `for_each`, and local in a grid.
  std::array<Value*, 3> group_ids_{};
  std::array<Value*, 3> group_size_{};

  std::map<std::uint32_t, Value*> own_totals_;               ///< By root: whether this box adds to a copy of its own.
  std::map<std::uint32_t, llvm::AllocaInst*> accumulators_;  ///< By the id of the atomic op.
  std::map<std::uint32_t, Values> prefetches_;               ///< By root: those that are not emitted yet.

  std::set<const Node*> preloaded_;  ///< Later loads that got their values along with a neighbour.

  std::vector<const Node*> streams_;  ///< The stores that bypass the cache when `streaming_` is true.
  Value* streaming_ = nullptr;

  llvm::BasicBlock* fault_exit_ = nullptr;
  std::array<llvm::AllocaInst*, sizeof(abi::Fault) / 8> fault_words_{};
};

}  // namespace dc::simd
