// The path from IR to machine code that the plugin takes, for one instruction set.
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <span>

#include "codegen/simd/lower.hpp"
#include "codegen/simd/machine.hpp"
#include "compiler/lower_for_cpu.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "jit/link.hpp"
#include "passes/cost.hpp"

namespace dc::jit {
namespace {

template <class T>
void append(std::string& bytes, std::span<const T> values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

void compile_for_host(llvm::Module& module, abi::Isa isa) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    std::string features = function.getFnAttribute("target-features").getValueAsString().str();
    for (const auto& [name, is_there] : llvm::sys::getHostCPUFeatures()) {
      // A device that was opened for AVX2 must not get wider vectors.
      if (is_there && (isa != abi::avx2 || !(name.contains("512") || name.starts_with("avx10"))))
        features += (features.empty() ? "+" : ",+") + name.str();
    }
    function.addFnAttr("target-features", features);
    function.addFnAttr("tune-cpu", llvm::sys::getHostCPUName());
  }
}

std::string compile(const char* text, abi::Isa isa) {
  [[maybe_unused]] static const bool started =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  const simd::Code code = simd::share(compiler::lower_for_cpu(ir::parse(text), true));
  ir::verify(*code);
  const auto plan_for = [&](abi::Isa set) { return simd::plan(code, code, simd::target_for(set), "dc_jit", 0); };
  const simd::Plan plan = plan_for(isa);

  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  const simd::Machine machine(llvm::sys::getProcessTriple(), simd::Effort::vectors);
  const std::unique_ptr<llvm::Module> module = machine.create_module("kernel", context);
  simd::lower_kernel(*module, plan, false);
  if (!plan.checked.fallback.empty()) simd::lower_kernel(*module, plan_for(abi::scalar), false);
  if (code->choices.native != 0) compile_for_host(*module, isa);
  machine.optimise(*module);
  const Linked linked = link(machine.object_file(*module));

  const Header header{.fixup_count = linked.fixups.size(),
                      .name_bytes = linked.names.size(),
                      .code_bytes = linked.code.size(),
                      .checked_offset = linked.offsets.at(plan.checked.symbol),
                      .fast_offset = linked.offsets.at(plan.fast.symbol),
                      .lanes = plan.fast.lanes,
                      .scratch_bytes = plan.scratch_bytes,
                      .scratch_bytes_per_item = plan.scratch_bytes_per_item,
                      .cost = passes::cost_of(*plan.fast.code),
                      .flags = plan.flags};
  std::string bytes;
  append(bytes, std::span(&header, 1));
  append<Fixup>(bytes, linked.fixups);
  return bytes + linked.names + linked.code;
}

}  // namespace
}  // namespace dc::jit

extern "C" dc::jit::Compile dc_jit_compile;

bool dc_jit_compile(const char* ir, dc::abi::Isa isa, std::string& result) try {
  result = dc::jit::compile(ir, isa);
  return true;
} catch (const std::exception& problem) {
  result = problem.what();
  return false;
}
