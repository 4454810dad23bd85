// Compiles the stencil pipelines for this processor, in each schedule, to the object file that its argument names.
// The benchmark links only that, since Halide's library brings an LLVM of its own.
#include <Halide.h>

#include <string>
#include <vector>

#include "pipelines/constants.h"

namespace {

using Halide::Expr;
using Halide::Func;
using Halide::ImageParam;
using Halide::Var;

const Var x("x"), y("y");

struct Algorithm {
  std::vector<ImageParam> inputs;
  /// Stages that are dear to compute again, and those that are cheap.
  std::vector<Func> dear, cheap;
  /// Several images are one tuple, so that they share a loop.
  Func output;

  /// The images are square and of one size.
  Func with_edge(const Func& image) const {
    const Expr n = inputs[0].width();
    return Halide::BoundaryConditions::repeat_edge(image, {{0, n}, {0, n}});
  }
};

ImageParam floats() { return {Halide::Float(32), 2}; }

Func stage(const auto& value) {
  Func result;
  result(x, y) = value;
  return result;
}

auto around(const Func& image) {
  return [=](int dx, int dy) -> Expr { return image(x + dx, y + dy); };
}

// A separable blur gives the same either way round, and blurring down first leaves no rows to keep.

Algorithm edges() {
  Algorithm a{{ImageParam(Halide::UInt(8), 2)}};
  const Func level = stage(Halide::cast<float>(a.with_edge(a.inputs[0])(x, y)) * BYTE_TO_UNIT);
  const Func down = stage(BLUR_Y(around(level)));
  const Func smooth = stage(BLUR_X(around(down)));
  const auto at = around(a.with_edge(smooth));
  a.output = stage(Halide::sqrt(SOBEL_X(at) * SOBEL_X(at) + SOBEL_Y(at) * SOBEL_Y(at)));
  a.dear = {down, smooth};
  a.cheap = {level};
  return a;
}

Algorithm unsharp() {
  Algorithm a{{floats(), floats(), floats()}};
  const auto plane = [&](int i) -> Expr { return a.with_edge(a.inputs[i])(x, y); };
  const Func grey = stage(GREY(plane(0), plane(1), plane(2)));
  const Func down = stage(BLUR_Y(around(grey)));
  const Expr gain = SHARPENING(Expr(grey(x, y)), BLUR_X(around(down)));
  a.output = stage(Halide::Tuple(a.inputs[0](x, y) * gain, a.inputs[1](x, y) * gain, a.inputs[2](x, y) * gain));
  a.dear = {grey, down};
  return a;
}

Algorithm harris() {
  Algorithm a{{floats()}};
  const auto at = around(a.with_edge(a.inputs[0]));
  const Func gradient = stage(Halide::Tuple(SOBEL_X(at), SOBEL_Y(at)));
  const Func padded = a.with_edge(gradient);
  const auto box_sum = [&](int i, int j) -> Expr {
    const Func product = stage(padded(x, y)[i] * padded(x, y)[j]);
    const Func down = stage(product(x, y - 1) + product(x, y) + product(x, y + 1));
    a.cheap.push_back(down);
    return down(x - 1, y) + down(x, y) + down(x + 1, y);
  };
  const Expr xx = box_sum(0, 0), yy = box_sum(1, 1), xy = box_sum(0, 1);
  a.output = stage(CORNER_RESPONSE(xx, yy, xy));
  a.dear = {gradient};
  return a;
}

Algorithm reaction_diffusion() {
  Algorithm a{{floats(), floats()}};
  const auto u = around(a.with_edge(a.inputs[0])), v = around(a.with_edge(a.inputs[1]));
  const Expr reaction = u(0, 0) * v(0, 0) * v(0, 0);
  a.output = stage(Halide::Tuple(NEXT_U(u(0, 0), LAPLACIAN(u), reaction), NEXT_V(v(0, 0), LAPLACIAN(v), reaction)));
  return a;
}

std::vector<Func> all_stages(const Algorithm& a) {
  std::vector<Func> stages = a.dear;
  stages.insert(stages.end(), a.cheap.begin(), a.cheap.end());
  return stages;
}

/// Parallel strips of rows. Each of `kept` holds a window of rows that slides down the strip.
void slide(Func output, const std::vector<Func>& kept, int lanes) {
  const Var strip;
  output.split(y, strip, y, 32).parallel(strip).vectorize(x, lanes);
  for (Func f : kept) f.store_at(output, strip).compute_at(output, y).align_storage(x, lanes).vectorize(x, lanes);
}

void sliding(const Algorithm& a, int lanes) { slide(a.output, all_stages(a), lanes); }
void inlined(const Algorithm& a, int lanes) { slide(a.output, a.dear, lanes); }

/// Tiles whose stages stay in the first two levels of cache.
void tiled(const Algorithm& a, int lanes) {
  const Var column, strip;
  Func output = a.output;
  output.tile(x, y, column, strip, x, y, 256, 16).parallel(strip).vectorize(x, lanes);
  for (Func f : all_stages(a)) {
    f.compute_at(output, column).store_in(Halide::MemoryType::Stack).align_storage(x, lanes).vectorize(x, lanes);
  }
}

Halide::Module compile(const std::string& name, Algorithm a, void (*schedule)(const Algorithm&, int lanes)) {
  const Halide::Target target = Halide::get_host_target().with_feature(Halide::Target::NoBoundsQuery);
  schedule(a, target.natural_vector_size<float>());
  const Expr n = a.inputs[0].width() / 256 * 256;
  // A tuple's images have the bounds of its first.
  std::vector<Halide::OutputImageParam> images(a.inputs.begin(), a.inputs.end());
  images.push_back(a.output.output_buffers()[0]);
  for (Halide::OutputImageParam& image : images) image.dim(0).set_bounds(0, n).dim(1).set_bounds(0, n).set_stride(n);
  return a.output.compile_to_module({a.inputs.begin(), a.inputs.end()}, name, target);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
#define COMPILE(name, schedule) compile("halide_" #name "_" #schedule, name(), schedule),
#define COMPILE_ALL(name) FOR_EACH_SCHEDULE(COMPILE, name)
  Halide::link_modules("pipelines", {FOR_EACH_STENCIL_PIPELINE(COMPILE_ALL)})
      .compile({{Halide::OutputFileType::object, argv[1]}});
}
