// The backends' side of the disk cache. A key is any text that covers all that the bytes depend on. Neither call
// throws for a missing, damaged or read-only cache.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dc::runtime {

std::optional<std::string> cache_load(std::string_view key);
void cache_store(std::string_view key, std::string_view bytes);

/// Changes whenever the program clears the cache or changes its options.
std::uint64_t cache_generation();

}  // namespace dc::runtime
