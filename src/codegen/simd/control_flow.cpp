// Where lanes stay together, constructs are plain branches. Where they diverge, a jump parks its lanes in a mask at the
// target, and the code goes on with whichever lanes are still to run.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;

/// Whether to run a region even with no lane on, to save a test and a branch that may be mispredicted.
bool is_trifling(const ir::Region& region) {
  const auto is_harmless = [](const ir::Node* node) {
    return ir::is_cheap(node->op) || (ir::is_terminator(node->op) && node->op != Op::Fail);
  };
  return region.size() <= 12 && llvm::all_of(region, is_harmless);
}

}  // namespace

void Emitter::declare(const std::vector<Node*>& carried) {
  for (const Node* value : carried) {
    llvm::Type* type = shapes_.is_uniform(value) ? v_.scalar_type(value->type) : v_.vector_type(value->type);
    if (shapes_.is_linear(value)) type = v_.getInt64Ty();
    v_.CreateStore(llvm::Constant::getNullValue(type), variables_[value->id] = v_.variable(type));
  }
}

void Emitter::hand_over(const std::vector<Node*>& values, const std::vector<Node*>& receivers, bool blends) {
  for (const Node* receiver : receivers) {
    const Node* given = values[receiver->immediate];
    llvm::AllocaInst* variable = variables_[receiver->id];
    if (shapes_[receiver].kind == Shape::Varying) {
      v_.CreateStore(blends ? v_.blend(mask_, vector(given), v_.get(variable)) : vector(given), variable);
    } else {
      v_.CreateStore(shapes_.is_linear(receiver) ? line(given).base : scalar(given), variable);
    }
  }
}

void Emitter::receive(const std::vector<Node*>& carried) {
  for (const Node* value : carried) values_[value->id] = v_.get(variables_[value->id]);
}

void Emitter::emit_construct(const Node& construct) {
  Label& label = labels_[construct.id];
  label.end = v_.block("end");
  declare(construct.results);
  const bool loses_lanes = shapes_.diverges(&construct) && shapes_.leaks(&construct);
  if (loses_lanes) v_.CreateStore(v_.no_lanes(), label.arrived = v_.variable(v_.vector_type(ir::Type::Bool)));

  if (construct.op == Op::If) emit_if(construct);
  if (construct.op == Op::Loop) emit_loop(construct);
  if (construct.op == Op::Block) emit_inner(construct.regions[0], construct, label.end);

  v_.continue_at(label.end);
  if (loses_lanes) {
    mask_ = v_.get(label.arrived);
    v_.continue_if(v_.any(mask_), done_);
  }
  receive(construct.results);
}

void Emitter::emit_inner(const ir::Region& region, const Node& construct, llvm::BasicBlock* done) {
  Value* const mask = mask_;
  llvm::BasicBlock* const outer = std::exchange(done_, shapes_.diverges(&construct) ? done : done_);
  v_.scoped([&] { emit(region); });
  done_ = outer;
  mask_ = mask;
}

void Emitter::emit_if(const Node& branch) {
  const Node* condition = branch.operands[0];
  llvm::BasicBlock* end = labels_[branch.id].end;
  if (const auto outcome = labels_[branch.id].outcome) return emit_inner(branch.regions[*outcome ? 0 : 1], branch, end);
  llvm::BasicBlock* otherwise = v_.block("else");
  if (shapes_.is_uniform(condition)) {
    v_.continue_if(scalar(condition), otherwise);
    emit_inner(branch.regions[0], branch, end);
    v_.continue_at(otherwise);
    return emit_inner(branch.regions[1], branch, end);
  }
  Value* const mask = mask_;
  Value* chosen = vector(condition);
  // A side that only hands over values goes first, since the first need not blend them.
  const std::size_t first = branch.regions[1].size() == 1 && branch.regions[1][0]->target == &branch ? 1 : 0;
  labels_[branch.id].first_exit = branch.regions[first].back();
  for (const std::size_t side : {first, 1 - first}) {
    llvm::BasicBlock* next = side == first ? otherwise : end;
    mask_ = v_.restrict(mask, side == 0 ? chosen : v_.CreateNot(chosen));
    if (!is_trifling(branch.regions[side])) v_.continue_if(v_.any(mask_), next);
    emit_inner(branch.regions[side], branch, next);
    if (side == first) v_.continue_at(otherwise);
  }
  mask_ = mask;
}

void Emitter::emit_loop(const Node& loop) {
  Label& label = labels_[loop.id];
  Value* const mask = mask_;
  declare(loop.params);
  hand_over(loop.operands, loop.params, false);
  if (shapes_.diverges(&loop))
    v_.CreateStore(mask != nullptr ? mask : v_.all_lanes(),
                   label.repeated = v_.variable(v_.vector_type(ir::Type::Bool)));
  v_.continue_at(label.header = v_.block("loop"));
  receive(loop.params);
  if (label.repeated != nullptr) {
    mask_ = v_.get(label.repeated);
    v_.CreateStore(v_.no_lanes(), label.repeated);
  }
  // If the only way round is at the very end, no lane can be waiting for it.
  const Node* last = loop.regions[0].back();
  if (label.repeated == nullptr ||
      (last->op == Op::Repeat && last->target == &loop && shapes_.repeats_together(&loop))) {
    emit_inner(loop.regions[0], loop, label.end);
  } else {
    llvm::BasicBlock* header = std::exchange(label.header, nullptr);
    llvm::BasicBlock* latch = v_.block("latch");
    emit_inner(loop.regions[0], loop, latch);
    v_.continue_at(latch);
    v_.CreateCondBr(v_.any(v_.get(label.repeated)), header, label.end);
  }
  mask_ = mask;
}

void Emitter::emit_jump(const Node& jump) {
  llvm::BasicBlock* next = done_;
  const auto park = [&](llvm::AllocaInst* waiting) {
    if (waiting != nullptr)
      v_.CreateStore(mask_ != nullptr ? v_.CreateOr(v_.get(waiting), mask_) : v_.all_lanes(), waiting);
  };
  if (jump.op == Op::Return) {
    if (fn_.kind == ir::Kind::Helper) return void(v_.CreateRet(scalar(jump.operands[0])));
  } else if (Label& label = labels_[jump.target->id]; jump.target->op == Op::Phase) {
    for (const Node* vote : jump.operands) {
      v_.CreateStore(
          v_.CreateOr(v_.get(label.arrived), v_.lanes == 1 ? scalar(vote) : v_.any(v_.restrict(mask_, vector(vote)))),
          label.arrived);
    }
  } else if (jump.op == Op::Repeat) {
    hand_over(jump.operands, jump.target->params, !shapes_.repeats_together(jump.target));
    park(label.repeated);
    if (label.header != nullptr) next = label.header;
  } else {
    const bool is_first = std::exchange(label.first_exit, nullptr) == &jump;
    hand_over(jump.operands, jump.target->results, shapes_.diverges(jump.target) && !is_first);
    park(label.arrived);
    if (!shapes_.diverges(jump.target)) next = label.end;
  }
  v_.CreateBr(next);
}

}  // namespace dc::simd
