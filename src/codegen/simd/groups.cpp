// The loops of a grid kernel: over the groups of a box, and in each phase over the vectors of a group.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;

bool uses_local_id(const ir::Function& fn, std::uint64_t axis) {
  return ir::contains(fn.body,
                      [&](const ir::Node* node) { return node->op == Op::LocalId && node->immediate == axis; });
}

}  // namespace

void Emitter::emit_groups() {
  const Corners box = own_box();
  if (!body_.fallback.empty()) {
    // A vector lies in one row. Lanes are numbered through the whole group, so for subgroups only the last may be
    // short.
    Value* fits = v_.CreateIsNull(v_.CreateAnd(group_size_[0], v_.lanes - 1));
    const auto is_flat = [&](std::size_t axis) { return v_.CreateICmpEQ(group_size_[axis], v_.getInt64(1)); };
    if (!body_.whole_vectors) fits = v_.CreateOr(fits, v_.CreateAnd(is_flat(1), is_flat(2)));
    for (const std::size_t axis : {1, 2}) {
      if (!body_.whole_vectors || uses_local_id(fn_, axis)) continue;
      fits = v_.CreateAnd(fits, is_flat(axis));
      group_size_[axis] = v_.getInt64(1);
    }
    v_.rarely(v_.CreateNot(fits), [&] {
      call_on(body_.fallback, box);
      v_.CreateRetVoid();
    });
  }
  const std::function<void(int)> count_axis = [&](int axis) {
    if (axis < 0) return run_to_end(fn_.body);
    v_.count(box[axis], box[3 + axis], 1, [&](Value* id) {
      group_ids_[axis] = id;
      count_axis(axis - 1);
    });
  };
  ids_.fill(v_.getInt64(0));
  open_totals();
  count_axis(2);
  close_totals();
}

/// How many items of each row have anything to do: fewer than all, if the phase is just `if (local.x < n) {...}`.
Value* Emitter::busy_width(const Node& phase) {
  const ir::Region& region = phase.regions[0];
  const auto branch = std::ranges::find_if(region, [](const Node* node) { return !ir::is_pure(node->op); });
  if ((*branch)->op != Op::If || !phase.results.empty()) return group_size_[0];
  const Node* test = (*branch)->operands[0];
  for (const bool busy_if : {true, false}) {
    const ir::Region& idle = (*branch)->regions[busy_if ? 1 : 0];
    if (ir::info(test->op).signature != ir::Signature::IntCompare || idle.size() != 1 || idle[0]->op != Op::Exit)
      continue;
    if (idle[0]->target != &phase && branch[1]->op != Op::Exit) continue;
    const Op op = busy_if ? test->op : ir::negated(test->op);
    const Node* id = test->operands[busy_if ? 0 : 1];
    const Node* limit = test->operands[busy_if ? 1 : 0];
    if (op == Op::Eq && id->is_constant()) std::swap(id, limit);
    const auto defines_limit = [&](const Node* node) { return node == limit; };
    if (op == Op::Ne || id->op != Op::LocalId || id->immediate != 0 || ir::contains(region, defines_limit)) continue;
    const bool is_strict = op == Op::SLt || op == Op::ULt;
    if (is_strict && limit->is_constant() && limit->signed_value() > 0 && limit->immediate % v_.lanes == 0)
      labels_[(*branch)->id].outcome = busy_if;
    const bool fits_a_vector = limit->is_constant() && limit->immediate < v_.lanes + (is_strict ? 1 : 0);
    if (fits_a_vector && body_.whole_vectors) return v_.getInt64(1);
    // A negative limit is read as a huge one, which is only slower.
    Value* last =
        v_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, v_.CreateSExt(scalar(limit), v_.getInt64Ty()), group_size_[0]);
    if (is_strict) return last;
    return v_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, v_.CreateAdd(last, v_.getInt64(1)), group_size_[0]);
  }
  return group_size_[0];
}

/// Whether one vector does all that a phase does, as when it only clears a total.
bool Emitter::is_same_for_all(const Node& phase) const {
  return llvm::all_of(phase.regions[0], [&](const Node* node) {
    const bool is_plain =
        node->op == Op::Store ? fn_.roots[node->access.root].space == ir::Space::Group : node->op == Op::Exit;
    return ir::is_pure(node->op) ||
           (is_plain && llvm::all_of(node->operands, [&](const Node* each) { return each->is_constant(); }));
  });
}

void Emitter::emit_phase(const Node& phase) {
  llvm::AllocaInst* vote = labels_[phase.id].arrived = v_.variable(v_.getInt1Ty());
  v_.CreateStore(v_.getFalse(), vote);
  const bool runs_once = is_same_for_all(phase);
  Value* width = runs_once ? v_.getInt64(1) : busy_width(phase);
  open_accumulators(phase.regions[0], ir::Space::Group);
  if (width != group_size_[0] && !llvm::isa<llvm::Constant>(width))
    width = v_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, width, v_.getInt64(1));
  Value* row_vectors = v_.CreateUDiv(v_.CreateAdd(group_size_[0], v_.getInt64(v_.lanes - 1)), v_.getInt64(v_.lanes));
  const auto count_axis = [&](std::size_t axis, llvm::function_ref<void(Value*)> body) {
    v_.count(v_.getInt64(0), runs_once ? v_.getInt64(1) : group_size_[axis], 1, body);
  };
  count_axis(2, [&](Value* z) {
    count_axis(1, [&](Value* y) {
      ids_ = {nullptr, y, z};
      Value* row = v_.CreateMul(v_.CreateAdd(v_.CreateMul(z, group_size_[1]), y), row_vectors);
      Value* row_frames = v_.CreatePtrAdd(frames_, v_.CreateMul(row, v_.getInt64(scratch_.frame_bytes())));
      run_vectors(v_.getInt64(0), width, [&](Value* x) {
        frame_ = v_.CreatePtrAdd(row_frames, v_.CreateMul(v_.CreateExactUDiv(x, v_.getInt64(v_.lanes)),
                                                          v_.getInt64(scratch_.frame_bytes())));
        run_to_end(phase.regions[0]);
      });
    });
  });
  ids_.fill(v_.getInt64(0));
  close_accumulators(phase.regions[0], ir::Space::Group);
  for (const Node* result : phase.results) values_[result->id] = v_.get(vote);
}

}  // namespace dc::simd
