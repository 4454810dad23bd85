#pragma once

#include <map>
#include <string>
#include <vector>

#include "jit/jit.hpp"

namespace dc::jit {

/// An object file's sections laid end to end, with all that is relative resolved.
struct Linked {
  std::string code;
  std::vector<Fixup> fixups;
  std::string names;
  std::map<std::string, std::uint64_t> offsets;  ///< Of each symbol that it defines.
};

/// Throws `std::runtime_error`.
Linked link(const std::string& object_file);

}  // namespace dc::jit
