#include "kernels.hpp"

void bench::blur(const dc::Stream& stream, const Bytes& in, const Bytes& out, int n) {
  stream.for_each({n, n}, [=](int x, int y) {
    const int left = std::max(x - 1, 0);
    const int right = std::min(x + 1, n - 1);
    const auto row = [&](int r) { return in[r * n + left] + 2 * in[r * n + x] + in[r * n + right]; };
    const int sum = row(std::max(y - 1, 0)) + 2 * row(y) + row(std::min(y + 1, n - 1));
    out[y * n + x] = static_cast<std::uint8_t>((sum + 8) >> 4);
  });
}
