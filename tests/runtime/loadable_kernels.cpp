#include <dotcompute/dotcompute.hpp>

[[dc::kernel]] void loaded_increment(dc::Item item, std::span<int> values) { ++values[item.global.x]; }
