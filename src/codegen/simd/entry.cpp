// The functions themselves, and their loops over items, groups and phases.
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;
using ir::Space;

constexpr std::uint64_t most_border_items = 4;

std::string span_symbol(const Body& body) { return body.symbol + "_span"; }
std::string border_symbol(const Body& body) { return body.symbol + "_border"; }

llvm::Function* declare(llvm::Module& module, const std::string& symbol, llvm::Type* result, std::size_t pointers) {
  const std::vector<llvm::Type*> parameters(pointers, llvm::PointerType::get(module.getContext(), 0));
  auto* function = llvm::cast<llvm::Function>(
      module.getOrInsertFunction(symbol, llvm::FunctionType::get(result, parameters, false)).getCallee());
  if (function->isDeclaration()) function->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return function;
}

void define(llvm::Function& function, const Body& body, const Target& target, llvm::DISubprogram* debug_scope) {
  function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  function.setComdat(function.getParent()->getOrInsertComdat(function.getName()));
  function.setUWTableKind(llvm::UWTableKind::Default);

  function.addFnAttr("target-cpu", target.cpu);
  function.addFnAttr("target-features", target.features);
  function.addFnAttr("tune-cpu", "generic");
  function.addFnAttr("prefer-vector-width", "512");
  function.setSubprogram(debug_scope);
  Emitter(function, body, target, debug_scope).run();
}

void define_inline(llvm::Function& function, const Code& code, const Target& target) {
  define(function, {.code = code, .symbol = function.getName().str(), .one_item = true}, target, nullptr);
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
}

bool uses_local_id(const ir::Function& fn, std::uint64_t axis) {
  return ir::contains(fn.body,
                      [&](const ir::Node* node) { return node->op == Op::LocalId && node->immediate == axis; });
}

}  // namespace

llvm::Function* declare_body(llvm::Module& module, const std::string& symbol) {
  return declare(module, symbol, llvm::Type::getVoidTy(module.getContext()), 4);
}

void lower_kernel(llvm::Module& module, const Plan& plan, bool debug_info) {
  llvm::DIBuilder debug(module);
  const ir::Function& code = *plan.checked.code;
  llvm::DIFile* file = debug_info && !code.files.empty() ? debug.createFile(code.files.front(), "") : nullptr;
  if (file != nullptr) {
    debug.createCompileUnit(llvm::dwarf::DW_LANG_C_plus_plus, file, "DotCompute", true, "", 0, "",
                            llvm::DICompileUnit::FullDebug);
    module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  }
  for (const Body* body : {&plan.checked, &plan.fast}) {
    llvm::Function* function = declare_body(module, body->symbol);
    if (!function->isDeclaration()) continue;
    if (body->border != nullptr) {
      define_inline(*declare(module, span_symbol(*body), llvm::Type::getInt64Ty(module.getContext()), 2),
                    body->interior_span, *plan.target);
      define_inline(*declare_body(module, border_symbol(*body)), body->border, *plan.target);
    }
    define(*function, *body, *plan.target,
           file == nullptr ? nullptr
                           : debug.createFunction(file, code.name, body->symbol, file, 0,
                                                  debug.createSubroutineType(debug.getOrCreateTypeArray({})), 0,
                                                  llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  }
  if (file != nullptr) debug.finalize();
}

llvm::Function* lower_guard(llvm::Module& module, const Code& guard, const std::string& symbol) {
  llvm::Function* function = declare(module, symbol, llvm::Type::getInt1Ty(module.getContext()), 2);
  function->addRetAttr(llvm::Attribute::ZExt);
  define(*function, {guard, symbol}, target_for(abi::scalar), nullptr);
  return function;
}

Emitter::Emitter(llvm::Function& function, const Body& body, const Target& target, llvm::DISubprogram* debug_scope)
    : function_(function),
      body_(body),
      fn_(*body.code),
      v_(function, target, body.lanes),
      shapes_(fn_, body.lanes > 1),
      scratch_(fn_, body.lanes),
      uses_(ir::count_uses(fn_)),
      debug_scope_(debug_scope),
      values_(fn_.node_count()),
      vectors_(fn_.node_count()),
      lines_(fn_.node_count()),
      variables_(fn_.node_count()),
      labels_(fn_.node_count()) {}

void Emitter::run() {
  if (debug_scope_ != nullptr) v_.SetCurrentDebugLocation(llvm::DILocation::get(v_.getContext(), 0, 0, debug_scope_));
  emit_prologue();
  if (fn_.kind == ir::Kind::Helper) {
    emit(fn_.body);
  } else {
    fn_.kind == ir::Kind::Grid ? emit_groups() : emit_items();
    v_.CreateRetVoid();
  }
  emit_fault_exit();
  v_.promote_variables();
}

Value* Emitter::field(Value* record, std::size_t offset, llvm::Type* type) {
  llvm::LoadInst* load = v_.CreateAlignedLoad(type != nullptr ? type : v_.getInt64Ty(),
                                              v_.CreatePtrAdd(record, v_.getInt64(offset)), llvm::Align(1));
  if (record != function_.getArg(box_parameter))
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(v_.getContext(), {}));
  return load;
}

/// Reads all that the launch fixes, so that no store can seem to change it.
void Emitter::emit_prologue() {
  Value* launch = function_.getArg(launch_parameter);
  arguments_ = field(launch, offsetof(abi::Launch, arguments), v_.getPtrTy());
  for (std::size_t axis = 0; axis < 3; ++axis)
    group_size_[axis] = field(launch, offsetof(abi::Launch, group_size) + (8 * axis));
  ir::walk(fn_.body, [&](const Node* node) {
    const auto read = [&](Value* record, std::size_t offset) {
      values_[node->id] = v_.CreateTrunc(field(record, offset + (8 * node->immediate)), v_.scalar_type(node->type));
    };
    if (node->op == Op::Argument) values_[node->id] = field(arguments_, node->immediate, v_.scalar_type(node->type));
    if (node->op == Op::GroupSize) read(launch, offsetof(abi::Launch, group_size));
    if (node->op == Op::Extent) read(launch, offsetof(abi::Launch, extent));
    if (node->op == Op::SharedBytes) read(launch, offsetof(abi::Launch, shared_bytes));
    if (node->op == Op::BoxBegin) read(function_.getArg(box_parameter), offsetof(abi::Box, begin));
    if (node->op == Op::BoxEnd) read(function_.getArg(box_parameter), offsetof(abi::Box, end));
  });
  if (fn_.kind == ir::Kind::Helper) return;

  Value* scratch = scratch_start_ =
      v_.CreatePtrAdd(function_.getArg(scratch_parameter), v_.getInt64(body_.totals.empty() ? 0 : totals_bytes));
  frames_ = v_.CreatePtrAdd(scratch, v_.getInt64(scratch_.fixed_roots_bytes()));
  for (std::uint32_t i = 0; i < fn_.roots.size(); ++i) {
    const ir::Root& root = fn_.roots[i];
    Value* bytes = v_.getInt64(root.element_bytes);
    Value* start =
        root.space == Space::Arguments ? arguments_ : v_.CreatePtrAdd(scratch, v_.getInt64(scratch_[i].offset));
    if (root.space == Space::Global) {
      start = field(field(launch, offsetof(abi::Launch, roots), v_.getPtrTy()), 8 * std::size_t{i}, v_.getPtrTy());
      bytes = v_.CreateMul(bytes, field(arguments_, root.argument_offset + 8));
    } else if (root.space == Space::Constant) {
      llvm::Constant* data = llvm::ConstantDataArray::get(v_.getContext(), root.data);
      auto* table = llvm::cast<llvm::GlobalVariable>(function_.getParent()->getOrInsertGlobal(
          (function_.getName() + "_table" + llvm::Twine(i)).str(), data->getType()));
      table->setInitializer(data);
      table->setConstant(true);
      table->setLinkage(llvm::GlobalValue::PrivateLinkage);

      table->setAlignment(llvm::Align(std::max(root.alignment, Scratch::alignment)));
      start = table;
    } else if (root.sizing != abi::Sizing::fixed) {
      for (Value* size : group_size_) bytes = v_.CreateMul(bytes, size);
      if (root.sizing == abi::Sizing::launch) bytes = field(launch, offsetof(abi::Launch, shared_bytes));
      start = frames_;
      frames_ = v_.CreatePtrAdd(
          frames_, v_.CreateAnd(v_.CreateAdd(bytes, v_.getInt64(Scratch::alignment - 1)), -Scratch::alignment));
    }
    roots_.push_back(start);
    root_bytes_.push_back(bytes);
  }
  frame_ = frames_;

  llvm::MDBuilder metadata(v_.getContext());
  llvm::MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  std::vector<llvm::Metadata*> scopes;
  for (const ir::Root& root : fn_.roots) {
    const bool may_overlap = root.space == Space::Global && !fn_.guarded && !scopes.empty();
    scopes.push_back(may_overlap ? scopes.front() : metadata.createAnonymousAliasScope(domain));
  }
  for (llvm::Metadata* own : scopes) {
    std::vector<llvm::Metadata*> others = scopes;
    std::erase(others, own);
    alias_scopes_.emplace_back(llvm::MDNode::get(v_.getContext(), own), llvm::MDNode::get(v_.getContext(), others));
  }
}

/// The value of an op that has no operands; for a linear one, in lane 0.
Value* Emitter::query(const Node& node) {
  const auto sized = [&](Value* value) { return v_.CreateTrunc(value, v_.scalar_type(node.type)); };
  switch (node.op) {
    case Op::GlobalId:
    case Op::LocalId: return shapes_.is_linear(&node) ? ids_[0] : sized(ids_[node.immediate]);
    case Op::GroupId: return sized(group_ids_[node.immediate]);
    case Op::Lane: return shapes_.is_linear(&node) ? v_.getInt64(0) : sized(v_.getInt64(0));
    case Op::SubgroupSize: return sized(v_.getInt64(v_.lanes));
    default: return values_[node.id];
  }
}

void Emitter::run_to_end(const ir::Region& region) {
  llvm::BasicBlock* const outer = std::exchange(done_, v_.block("done"));
  v_.scoped([&] { emit(region); });
  v_.continue_at(std::exchange(done_, outer));
}

void Emitter::run_vectors(Value* begin, Value* end, llvm::function_ref<void(Value*)> body) {
  v_.count(begin, end, v_.lanes, [&](Value* x) {
    ids_[0] = x;
    mask_ = body_.whole_vectors || v_.lanes == 1 ? nullptr : v_.lanes_below(v_.CreateSub(end, x));
    body(x);
  });
  mask_ = nullptr;
}

void Emitter::call_on(const std::string& symbol, const Corners& corners) {
  Value* part = v_.allocate(llvm::ArrayType::get(v_.getInt64Ty(), corners.size()));
  for (std::size_t i = 0; i < corners.size(); ++i)
    v_.CreateStore(corners[i], v_.CreateConstGEP1_64(v_.getInt64Ty(), part, i));
  v_.CreateCall(declare_body(*function_.getParent(), symbol),
                {function_.getArg(launch_parameter), part, scratch_start_, function_.getArg(fault_parameter)});
}

Emitter::Corners Emitter::own_box() {
  Corners corners{};
  for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = field(function_.getArg(box_parameter), 8 * i);
  return corners;
}

void Emitter::emit_items() {
  const Corners box = own_box();
  if (body_.one_item) {
    ids_ = {box[0], box[1], box[2]};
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
    v_.count(from, to, 1, [&](Value* x) { call_on(border_symbol(body_), {x, ids_[1], ids_[2], x, x, x}); });
    v_.continue_at(after);
  };
  plan_streams();
  open_totals();
  for_rows([&] {
    run_border(0);
    Value* start = body_.may_overlap ? v_.CreateSub(first, skew_of_row(first, end)) : first;
    run_vectors(start, end, [&](Value* x) {
      if (start != first) x = v_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x, first);
      if (body_.may_overlap)
        ids_[0] = v_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, x, v_.CreateSub(end, v_.getInt64(v_.lanes)));
      run_to_end(fn_.body);
    });
    run_border(1);
  });
  close_totals();
  finish_streams();
  for (const auto& side : sides) {
    v_.rarely(v_.CreateICmpUGT(v_.CreateSub(side.second, side.first), narrow),
              [&] { call_on(body_.fallback, {side.first, box[1], box[2], side.second, box[4], box[5]}); });
  }
}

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

void Emitter::emit_phase(const Node& phase) {
  llvm::AllocaInst* vote = labels_[phase.id].arrived = v_.variable(v_.getInt1Ty());
  v_.CreateStore(v_.getFalse(), vote);
  Value* width = busy_width(phase);
  if (width != group_size_[0] && !llvm::isa<llvm::Constant>(width))
    width = v_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, width, v_.getInt64(1));
  Value* row_vectors = v_.CreateUDiv(v_.CreateAdd(group_size_[0], v_.getInt64(v_.lanes - 1)), v_.getInt64(v_.lanes));
  const auto count_axis = [&](std::size_t axis, llvm::function_ref<void(Value*)> body) {
    v_.count(v_.getInt64(0), group_size_[axis], 1, body);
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
  for (const Node* result : phase.results) values_[result->id] = v_.get(vote);
}

}  // namespace dc::simd
