#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bench {

std::string own_program();

/// What the program printed, or nothing if it failed or is missing.
std::optional<std::string> output_of(std::vector<std::string> command);

}  // namespace bench
