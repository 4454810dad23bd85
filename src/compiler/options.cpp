#include "compiler/options.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>
#include <llvm/TargetParser/Triple.h>

#include <stdexcept>

#include "codegen/simd/target.hpp"

namespace dc::compiler {
namespace {

using llvm::StringRef;

std::vector<abi::Isa> choose_cpus(StringRef list, const std::vector<abi::Isa>& available) {
  std::vector<StringRef> names;
  names.reserve(available.size());
  for (const abi::Isa isa : available) names.emplace_back(simd::target_for(isa).name);
  std::vector chosen{abi::scalar};
  for (const StringRef name : llvm::split(list, ',')) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw std::invalid_argument(
          fmt::format("--dc-cpu: this target has no '{}'; choose from {}", name.str(), llvm::join(names, ",")));
    }
    if (const abi::Isa isa = available[found - names.begin()]; !llvm::is_contained(chosen, isa)) chosen.push_back(isa);
  }
  return chosen;
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments, const std::string& triple) {
  const llvm::Triple target(triple);
  if (!target.isOSBinFormatELF() || !target.isArch64Bit() ||
      (!target.isX86() && target.getArch() != llvm::Triple::aarch64)) {
    throw std::invalid_argument("kernels can be built for x86-64 and AArch64 Linux, not for " + triple);
  }
  const std::vector available =
      target.isX86() ? std::vector{abi::scalar, abi::avx2, abi::avx512} : std::vector{abi::scalar, abi::neon};
  Options options;
  options.cpus = available;
  for (const StringRef argument : arguments) {
    const auto [key, value] = argument.split('=');
    if (key == "opt" && (value == "0" || value == "2")) {
      options.optimise = value == "2";
    } else if (key == "debug" && (value == "0" || value == "1")) {
      options.debug = value == "1";
    } else if (key == "cpu") {
      options.cpus = choose_cpus(value, available);
    } else if (key == "cuda") {
      for (StringRef name : llvm::split(value, ',')) {
        if (!name.consume_front("sm_") || name.getAsInteger(10, options.cuda.emplace_back())) {
          throw std::invalid_argument("--dc-cuda takes a list such as sm_80,sm_90, not '" + value.str() + "'");
        }
      }
    } else {
      throw std::invalid_argument("--dc-" + argument.str() + " is not an option; see dotcompute-c++ --help");
    }
  }
  const auto variable = [](const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); };
  options.nvrtc = {variable("DOTCOMPUTE_NVRTC"), variable("CUDA_HOME"), variable("LD_LIBRARY_PATH")};
  const std::string wanted = variable("DOTCOMPUTE_DUMP");
  const auto dumps = llvm::split(wanted, ',');
  options.dump_ir = llvm::is_contained(dumps, "ir");
  options.dump_llvm = llvm::is_contained(dumps, "llvm");
  options.dump_asm = llvm::is_contained(dumps, "asm");
  return options;
}

}  // namespace dc::compiler
