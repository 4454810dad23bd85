#include "kernels.hpp"

void bench::kmeans(const dc::Stream& stream, const Floats& columns, const Floats& centres, const Ints& labels) {
  const std::size_t n = labels.size();
  stream.for_each(n, [=](std::size_t i) {
    std::array<float, DIMENSIONS> point{};
    for (std::size_t d = 0; d < DIMENSIONS; ++d) point[d] = columns[d * n + i];
    labels[i] = nearest_centre(point, centres);
  });
}
