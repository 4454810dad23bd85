#include "ir/fragments.hpp"

#include "dotcompute/detail/small_floats.hpp"

namespace dc::ir {

void multiply_fragments(Type input, WarpFragments& warp) {
  const auto element = [&](std::span<const std::uint32_t> words, unsigned i) {
    const auto bits = static_cast<std::uint16_t>(words[i / 2] >> (16 * (i % 2)));
    return input == Type::F16 ? detail::f16_to_f32(bits) : detail::bf16_to_f32(bits);
  };
  std::array<std::array<float, 16>, 16> a{};
  std::array<std::array<float, 8>, 16> b{};
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    const unsigned group = lane >> 2U;
    const unsigned thread = lane % 4;
    for (unsigned i = 0; i < 8; ++i) {
      const unsigned row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
      a[row][(thread * 2) + (i & 1U) + (i < 4 ? 0 : 8)] = element(warp[lane].a, i);
    }
    for (unsigned i = 0; i < 4; ++i) b[(thread * 2) + (i & 1U) + (i < 2 ? 0 : 8)][group] = element(warp[lane].b, i);
  }
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned row = (lane >> 2U) + (i < 2 ? 0 : 8);
      const unsigned column = (lane % 4 * 2) + (i & 1U);
      for (unsigned k = 0; k < 16; ++k) warp[lane].c[i] += a[row][k] * b[k][column];
    }
  }
}

}  // namespace dc::ir
