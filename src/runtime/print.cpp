#include <fmt/args.h>
#include <fmt/format.h>

#include <bit>
#include <cstdio>

#include "runtime/backend.hpp"

namespace dc::runtime {

void print_line(const abi::Site& site, const std::uint64_t* values) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const char type : std::string_view(site.types)) {
    const std::uint64_t bits = *values++;
    switch (type) {
      case 'i': arguments.push_back(static_cast<std::int64_t>(bits)); break;
      case 'f': arguments.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits))); break;
      case 'd': arguments.push_back(std::bit_cast<double>(bits)); break;
      case 'b': arguments.push_back(bits != 0); break;
      case 'c': arguments.push_back(static_cast<char>(bits)); break;
      default: arguments.push_back(bits); break;
    }
  }
  std::string line;
  try {
    line = fmt::vformat(site.text, arguments);
  } catch (const fmt::format_error& error) {
    line = fmt::format("dc::print cannot use the format \"{}\": {}", site.text, error.what());
  }
  if (!line.ends_with('\n')) line += '\n';
  std::fwrite(line.data(), 1, line.size(), stdout);  // One call, so that lines from two threads do not mix.
}

}  // namespace dc::runtime
