#include "kernels.hpp"

void bench::spmv(const dc::Stream& stream, const Ints& starts, const Ints& columns, const Floats& values,
                 const Floats& x, const Floats& y) {
  stream.for_each(y.size(), [=](std::size_t row) {
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  });
}
