// The functions themselves, and what each does first.
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;
using ir::Space;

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
  // Scalar loads have more cache misses under way than the gathers that LLVM's vectoriser would make of them.
  function.addFnAttr("target-features",
                     target.features + std::string(body.lanes == 1 && target.has_gather ? ",+prefer-no-gather" : ""));
  function.addFnAttr("tune-cpu", "generic");
  function.addFnAttr("prefer-vector-width", "512");
  function.setSubprogram(debug_scope);
  Emitter(function, body, target, debug_scope).run();
}

void define_inline(llvm::Function& function, const Code& code, const std::vector<Total>& totals, const Target& target) {
  define(function, {.code = code, .symbol = function.getName().str(), .totals = totals, .one_item = true}, target,
         nullptr);
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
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
                    body->interior_span, {}, *plan.target);
      define_inline(*declare_body(module, border_symbol(*body)), body->border, body->totals, *plan.target);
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

  Value* scratch =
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
                {function_.getArg(launch_parameter), part, function_.getArg(scratch_parameter),
                 function_.getArg(fault_parameter)});
}

Emitter::Corners Emitter::own_box() {
  Corners corners{};
  for (std::size_t i = 0; i < corners.size(); ++i) corners[i] = field(function_.getArg(box_parameter), 8 * i);
  return corners;
}

}  // namespace dc::simd
