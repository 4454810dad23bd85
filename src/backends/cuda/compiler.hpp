// NVRTC, for the backend and for the plugin. Nothing here needs a driver or the runtime, and failures are
// `std::runtime_error`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/source/program.hpp"

namespace dc::cuda {

/// Where to look for NVRTC, besides the usual places.
struct SearchPaths {
  std::string file{};       ///< `DOTCOMPUTE_NVRTC`. If it is set, nothing else is tried.
  std::string cuda_home{};  ///< `CUDA_HOME`.
  std::string folders{};    ///< `LD_LIBRARY_PATH`.
};

/// What to compile a program to.
struct Output {
  unsigned architecture;
  bool ptx = false;

  /// "sm_90", or "compute_90" for PTX.
  [[nodiscard]] std::string name() const;
};

class Compiler {
 public:
  /// Finds NVRTC 12, or 13 if that is allowed. It loads the library only if that is the one way to find it.
  explicit Compiler(const SearchPaths& paths, bool allow_13 = true);

  /// Changes when the library does.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// A cubin for this architecture, or for one that is newer than NVRTC, the newest PTX. `flags` are the kernel's.
  [[nodiscard]] std::string compile_for_device(const source::Program& program, std::uint64_t flags,
                                               unsigned architecture) const;
  [[nodiscard]] std::string compile(const source::Program& program, std::uint64_t flags, Output output) const;

 private:
  std::string path_;
  std::string identity_;
};

/// Names a compiled program by all that decides what it does.
std::string binary_key(const source::Program& program, std::uint64_t flags, Output output);

struct Binary {
  std::string key;
  std::string bytes;
};

/// What to embed so that a kernel runs with only the driver: for each version of its IR, a cubin for each
/// architecture (90 for sm_90), and PTX for the newest of them.
std::vector<Binary> compile_ahead(std::span<const ir::Function* const> versions, std::uint64_t flags,
                                  std::span<const unsigned> architectures, const SearchPaths& paths);

}  // namespace dc::cuda
