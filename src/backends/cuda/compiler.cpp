#include "backends/cuda/compiler.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <sstream>

#include "support/shared_library.hpp"

namespace dc::cuda {
namespace {

struct Nvrtc {
  using Program = struct ProgramHandle*;
  using Names = const char* const*;

  SharedLibrary library;
  const char* (*error_text)(int) = library["nvrtcGetErrorString"];
  int (*architecture_count)(int*) = library["nvrtcGetNumSupportedArchs"];
  int (*architectures)(int*) = library["nvrtcGetSupportedArchs"];
  int (*create)(Program*, const char*, const char*, int, Names, Names) = library["nvrtcCreateProgram"];
  int (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  int (*compile)(Program, int, Names) = library["nvrtcCompileProgram"];

  void check(int result) const {
    if (result != 0) throw std::runtime_error(fmt::format("NVRTC failed with {}", error_text(result)));
  }

  /// `what` is "CUBIN", "PTX" or "ProgramLog".
  [[nodiscard]] std::string get(Program program, std::string_view what) const {
    int (*get_size)(Program, std::size_t*) = library[fmt::format("nvrtcGet{}Size", what).c_str()];
    int (*get_bytes)(Program, char*) = library[fmt::format("nvrtcGet{}", what).c_str()];
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get_bytes(program, bytes.data()));
    return bytes;
  }
};

std::optional<std::string> identify(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  return fmt::format("{} {} {}", path, file.st_size, file.st_mtime);
}

std::vector<std::string> candidates(const SearchPaths& paths, const std::vector<std::string>& names) {
  std::istringstream folders(
      (paths.cuda_home.empty() ? "" : fmt::format("{0}/lib64:{0}/lib:", paths.cuda_home)) + paths.folders +
      ":/usr/local/cuda/lib64:/opt/cuda/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64");
  std::vector<std::string> files;
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.empty()) continue;
    for (const std::string& name : names) files.push_back(fmt::format("{}/{}", folder, name));
  }
  return files;
}

/// The file that the loader finds by its own rules, or nothing.
std::string ask_loader(const std::string& name) {
  try {
    Dl_info found{};
    return dladdr(SharedLibrary(name)["nvrtcVersion"].address, &found) != 0 ? found.dli_fname : "";
  } catch (const std::runtime_error&) {
    return {};
  }
}

std::vector<std::string> options(const source::Program& program, std::uint64_t flags, Output output) {
  std::vector<std::string> all{"-arch=" + output.name(), "-std=c++17", "-w",
                               program.fast_math ? "-fmad=true" : "-fmad=false"};
  if (program.fast_math) all.insert(all.end(), {"-ftz=true", "-prec-div=false", "-prec-sqrt=false"});
  if ((flags & abi::debug_info) != 0) all.emplace_back((flags & abi::unoptimised) != 0 ? "-G" : "-lineinfo");
  return all;
}

}  // namespace

std::string Output::name() const { return fmt::format("{}_{}", ptx ? "compute" : "sm", architecture); }

Compiler::Compiler(const SearchPaths& paths, bool allow_13) {
  const auto found = [&](std::string path) {
    identity_ = identify(path).value_or("");
    path_ = std::move(path);
    return !identity_.empty();
  };
  if (!paths.file.empty()) {
    if (found(paths.file)) return;
    throw std::runtime_error(fmt::format("DOTCOMPUTE_NVRTC is '{}', but there is no such file", paths.file));
  }
  std::vector<std::string> names{"libnvrtc.so.12"};
  if (allow_13) names.insert(names.begin(), "libnvrtc.so.13");
  if (std::ranges::any_of(candidates(paths, names), found)) return;
  if (std::ranges::any_of(names, found, ask_loader)) return;
  throw std::runtime_error(fmt::format(
      "NVRTC ({}) was not found; install it, and if it is in an unusual place set CUDA_HOME or DOTCOMPUTE_NVRTC, or "
      "embed the kernels by building with --dc-cuda=sm_XX",
      fmt::join(names, " or ")));
}

std::string Compiler::compile(const source::Program& program, std::uint64_t flags, Output output) const {
  const Nvrtc nvrtc{SharedLibrary(path_)};
  Nvrtc::Program handle = nullptr;
  nvrtc.check(nvrtc.create(&handle, program.source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Nvrtc::Program, int (*)(Nvrtc::Program*)> owner(&handle, nvrtc.destroy);
  const std::vector<std::string> texts = options(program, flags, output);
  std::vector<const char*> words(texts.size());
  std::ranges::transform(texts, words.begin(), &std::string::c_str);
  if (const int result = nvrtc.compile(handle, static_cast<int>(words.size()), words.data()); result != 0) {
    std::string log = nvrtc.get(handle, "ProgramLog");
    std::erase(log, '\0');
    throw std::runtime_error(
        fmt::format("NVRTC failed for {} with {}:\n{}", output.name(), nvrtc.error_text(result), log));
  }
  return nvrtc.get(handle, output.ptx ? "PTX" : "CUBIN");
}

std::string Compiler::compile_for_device(const source::Program& program, std::uint64_t flags,
                                         unsigned architecture) const {
  const Nvrtc nvrtc{SharedLibrary(path_)};
  int count = 0;
  nvrtc.check(nvrtc.architecture_count(&count));
  std::vector<int> known(static_cast<std::size_t>(count));
  nvrtc.check(nvrtc.architectures(known.data()));
  std::erase_if(known, [&](int each) { return std::cmp_greater(each, architecture); });
  if (known.empty()) {
    throw std::runtime_error(fmt::format("{} cannot compile for sm_{}; install NVRTC 12", path_, architecture));
  }
  const auto best = static_cast<unsigned>(std::ranges::max(known));
  return compile(program, flags, {best, best / 10 != architecture / 10});
}

std::string binary_key(const source::Program& program, std::uint64_t flags, Output output) {
  const std::string all = fmt::format("{}\n{}", fmt::join(options(program, flags, output), " "), program.source);
  const XXH128_hash_t hash = XXH3_128bits(all.data(), all.size());
  return fmt::format("{} {:016x}{:016x}", output.name(), hash.high64, hash.low64);
}

std::vector<Binary> compile_ahead(std::span<const ir::Function* const> versions, std::uint64_t flags,
                                  std::span<const unsigned> architectures, const SearchPaths& paths) {
  if (architectures.empty()) return {};
  const Compiler compiler(paths, std::ranges::min(architectures) >= 75);
  std::vector<Output> outputs;
  for (const unsigned architecture : architectures) outputs.push_back({architecture});
  outputs.push_back({std::ranges::max(architectures), true});
  std::vector<Binary> binaries;
  for (const ir::Function* version : versions) {
    for (const Output output : outputs) {
      const source::Program program = source::generate(*version, source::cuda_target(output.architecture));
      std::string key = binary_key(program, flags, output);
      if (std::ranges::count(binaries, key, &Binary::key) != 0) continue;
      binaries.push_back({std::move(key), compiler.compile(program, flags, output)});
    }
  }
  return binaries;
}

}  // namespace dc::cuda
