#include "pipelines.hpp"

void bench::unsharp(dc::Stream& s, const Planes<float>& in, const Planes<float>& out, int n) {
  const std::size_t size = in.red.size();
  const Floats grey(size);
  const Floats across(size);
  const Floats smooth(size);
  const Floats gain(size);
  s.for_each(size, [=](std::size_t i) { grey[i] = GREY(in.red[i], in.green[i], in.blue[i]); });
  blur_x(s, grey, across, n);
  blur_y(s, across, smooth, n);
  s.for_each(size, [=](std::size_t i) { gain[i] = SHARPENING(grey[i], smooth[i]); });
  s.for_each(size, [=](std::size_t i) {
    out.red[i] = in.red[i] * gain[i];
    out.green[i] = in.green[i] * gain[i];
    out.blue[i] = in.blue[i] * gain[i];
  });
}
