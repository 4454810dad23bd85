#include "backends/cpu/machine_code.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <cstring>
#include <filesystem>
#include <system_error>

#include "dotcompute/error.hpp"
#include "jit/jit.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/environment.hpp"
#include "support/shared_library.hpp"

namespace dc::cpu {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& reason) { throw Error(ErrorKind::unavailable, reason, {.device = "cpu"}); }

/// The loader's name for this library may be relative to a folder that the program has since left.
const fs::path& own_folder() {
  static const auto* const folder = [] {
    Dl_info library{};
    std::error_code ignored;
    dladdr(reinterpret_cast<const void*>(&add_machine_code), &library);
    return new fs::path(fs::absolute(library.dli_fname, ignored).parent_path());
  }();
  return *folder;
}

[[gnu::constructor]] void find_own_folder() { own_folder(); }

fs::path module_path() {
  const std::string& chosen = runtime::environment().jit;
  if (chosen == "off") refuse("the JIT is turned off by DOTCOMPUTE_JIT");
  return chosen.empty() ? own_folder() / "dotcompute" / "dotcompute-jit.so" : fs::path(chosen);
}

/// Changes when the module does, and does not load it.
std::string identity_of(const fs::path& module) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(module, error);
  if (error) refuse(fmt::format("the JIT is not installed: {}: {}", module.string(), error.message()));
  return fmt::format("{} {} {}", DC_VERSION, size, fs::last_write_time(module, error).time_since_epoch().count());
}

/// Tuned code may use any instruction that this processor has.
std::string processor_features() {
#ifdef __x86_64__
  std::string words;
  for (const auto& [leaf, part] : {std::pair{1U, 0U}, {7U, 0U}, {7U, 1U}, {0x80000001U, 0U}}) {
    std::array<unsigned, 4> word{};
    __get_cpuid_count(leaf, part, word.data(), &word[1], &word[2], &word[3]);
    if (leaf == 1) word[1] = 0;  // It numbers the core.
    words += fmt::format("{:x} ", fmt::join(word, " "));
  }
  return words;
#else
  return fmt::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#endif
}

std::string compile(const fs::path& module, const abi::KernelImage& image, abi::Isa isa) {
  jit::Compile* entry = nullptr;
  try {
    entry = SharedLibrary(module)[jit::compile_symbol];
  } catch (const std::runtime_error& error) {
    refuse(fmt::format("the JIT, which needs LLVM 19, cannot be loaded: {}", error.what()));
  }
  std::string result;
  if (entry(image.fast_ir, isa, result)) return result;
  throw Error(ErrorKind::compile,
              fmt::format("the JIT failed on kernel '{}'; please report it: {}", image.name, result),
              {.device = "cpu", .kernel = image.name});
}

template <class T>
T take(std::string_view& bytes) {
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

/// The memory is never writable and executable at once.
std::byte* load(const jit::Header& header, std::string_view bytes) {
  const char* names = &bytes[header.fixup_count * sizeof(jit::Fixup)];
  void* memory = mmap(nullptr, header.code_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) refuse("there is no memory for compiled code");
  const auto give_up = [&](const std::string& reason) {
    munmap(memory, header.code_bytes);
    refuse(reason);
  };
  auto* code = static_cast<char*>(std::memcpy(memory, names + header.name_bytes, header.code_bytes));
  for (std::uint64_t i = 0; i < header.fixup_count; ++i) {
    const auto fixup = take<jit::Fixup>(bytes);
    void* target = fixup.name_offset == jit::Fixup::own_start ? memory : dlsym(RTLD_DEFAULT, names + fixup.name_offset);
    if (target == nullptr)
      give_up(fmt::format("compiled code needs {}, which no loaded library has", names + fixup.name_offset));
    const std::uint64_t word = reinterpret_cast<std::uintptr_t>(target) + fixup.addend;
    std::memcpy(code + fixup.offset, &word, sizeof word);
  }
  if (mprotect(memory, header.code_bytes, PROT_READ | PROT_EXEC) != 0)
    give_up("the system does not let this process run code that it has compiled");
  __builtin___clear_cache(code, code + header.code_bytes);
  return static_cast<std::byte*>(memory);
}

}  // namespace

void add_machine_code(abi::KernelImage& image, abi::Isa isa) {
  const fs::path module = module_path();
  static const std::string& processor = *new std::string(processor_features());  // A virtual machine is slow to tell.
  const std::string key =
      fmt::format("cpu\n{}\n{} {}\n{}", identity_of(module), static_cast<int>(isa), processor, image.fast_ir);
  std::optional<std::string> stored = runtime::cache_load(key);
  if (!stored) runtime::cache_store(key, stored.emplace(compile(module, image, isa)));

  std::string_view bytes = *stored;
  const auto header = take<jit::Header>(bytes);
  std::byte* code = load(header, bytes);
  image.cpu[isa] = {reinterpret_cast<abi::Body*>(code + header.checked_offset),
                    reinterpret_cast<abi::Body*>(code + header.fast_offset), header.lanes, header.scratch_bytes,
                    header.scratch_bytes_per_item};
  image.cost = header.cost;
  image.flags |= header.flags;
}

}  // namespace dc::cpu
