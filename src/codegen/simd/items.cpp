// The loops of a `for_each` over the rows of a box.
#include <llvm/IR/Module.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {

constexpr std::uint64_t most_border_items = 4;

void Emitter::emit_items() {
  const Corners box = own_box();
  if (body_.one_item) {
    ids_ = {box[0], box[1], box[2]};
    choose_totals();
    return run_to_end(fn_.body);
  }
  const auto for_rows = [&](llvm::function_ref<void()> body) {
    v_.count(box[2], box[5], 1, [&](Value* z) {
      v_.count(box[1], box[4], 1, [&](Value* y) {
        ids_ = {nullptr, y, z};
        body();
      });
    });
  };
  Value* first = box[0];
  Value* end = box[3];
  if (!body_.whole_vectors) {
    open_totals();
    for_rows([&] { run_vectors(first, end, [&](Value* /*x*/) { run_to_end(fn_.body); }); });
    return close_totals();
  }

  if (body_.border != nullptr) {
    Value* span = v_.CreateCall(function_.getParent()->getFunction(span_symbol(body_)),
                                {function_.getArg(launch_parameter), function_.getArg(box_parameter)});
    first = v_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, first, v_.CreateAnd(span, UINT32_MAX));
    end = v_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, v_.CreateLShr(span, 32));
  }
  v_.rarely(v_.CreateICmpSLT(v_.CreateSub(end, first), v_.getInt64(v_.lanes)), [&] {
    call_on(body_.fallback, box);
    v_.CreateRetVoid();
  });
  if (!body_.may_overlap) end = v_.CreateSub(end, v_.CreateAnd(v_.CreateSub(end, first), v_.lanes - 1));

  // A narrow border is run item by item while its row is in the cache. A wide one is left to the masked body.
  const std::array<std::pair<Value*, Value*>, 2> sides{{{box[0], first}, {end, box[3]}}};
  Value* narrow = v_.getInt64(body_.border != nullptr ? most_border_items : 0);
  const auto run_border = [&](std::size_t side) {
    if (body_.border == nullptr) return;
    const auto [from, to] = sides[side];
    llvm::BasicBlock* after = v_.block();
    v_.continue_if(v_.CreateICmpULT(v_.CreateSub(v_.CreateSub(to, from), v_.getInt64(1)), narrow), after);
    v_.count(from, to, 1, [&](Value* x) {
      const auto next = [&](Value* id) { return v_.CreateAdd(id, v_.getInt64(1)); };
      call_on(border_symbol(body_), {x, ids_[1], ids_[2], next(x), next(ids_[1]), next(ids_[2])});
    });
    v_.continue_at(after);
  };
  plan_streams();
  open_totals();
  for_rows([&] {
    run_border(0);
    if (body_.may_overlap) {
      // The first and the last vector move inward to fit.
      llvm::AllocaInst* place = v_.variable(v_.getInt64Ty());
      v_.CreateStore(first, place);
      Value* last = v_.CreateSub(end, v_.getInt64(v_.lanes));
      run_vectors(v_.CreateSub(first, skew_of_row(first, end)), end, [&](Value* x) {
        ids_[0] = v_.get(place);
        v_.CreateStore(v_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, v_.CreateAdd(x, v_.getInt64(v_.lanes)), last),
                       place);
        run_to_end(fn_.body);
      });
    } else {
      run_vectors(first, end, [&](Value* /*x*/) { run_to_end(fn_.body); });
    }
    run_border(1);
  });
  close_totals();
  finish_streams();
  for (const auto& side : sides) {
    v_.rarely(v_.CreateICmpUGT(v_.CreateSub(side.second, side.first), narrow),
              [&] { call_on(body_.fallback, {side.first, box[1], box[2], side.second, box[4], box[5]}); });
  }
}

}  // namespace dc::simd
