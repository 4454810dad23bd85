#include "pipelines.hpp"

void bench::grade(dc::Stream& s, const Planes<float>& in, const Planes<std::uint8_t>& out, int n) {
  const std::size_t size = in.red.size();
  const auto planes = [=] { return Planes<float>{Floats(size), Floats(size), Floats(size)}; };
  const Planes<float> exposed = planes();
  const Planes<float> mixed = planes();
  const Planes<float> encoded = planes();
  const Planes<float> shaded = planes();
  s.for_each(size, [=](std::size_t i) {
    exposed.red[i] = EXPOSURE * in.red[i];
    exposed.green[i] = EXPOSURE * in.green[i];
    exposed.blue[i] = EXPOSURE * in.blue[i];
  });
  s.for_each(size, [=](std::size_t i) {
    const float r = exposed.red[i];
    const float g = exposed.green[i];
    const float b = exposed.blue[i];
    mixed.red[i] = GRADED_RED(r, g, b);
    mixed.green[i] = GRADED_GREEN(r, g, b);
    mixed.blue[i] = GRADED_BLUE(r, g, b);
  });
  s.for_each(size, [=](std::size_t i) {
    encoded.red[i] = std::pow(mixed.red[i], GAMMA);
    encoded.green[i] = std::pow(mixed.green[i], GAMMA);
    encoded.blue[i] = std::pow(mixed.blue[i], GAMMA);
  });
  s.for_each({n, n}, [=](int x, int y) {
    const int i = y * n + x;
    const float shade = vignette(x, y, n);
    shaded.red[i] = shade * encoded.red[i];
    shaded.green[i] = shade * encoded.green[i];
    shaded.blue[i] = shade * encoded.blue[i];
  });
  s.for_each(size, [=](std::size_t i) {
    out.red[i] = to_byte(shaded.red[i]);
    out.green[i] = to_byte(shaded.green[i]);
    out.blue[i] = to_byte(shaded.blue[i]);
  });
}
