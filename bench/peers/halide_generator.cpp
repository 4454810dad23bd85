// Compiles the stencil pipelines for this processor, in each schedule, to one object file, and Halide's runtime to
// another. The benchmark links only those, since Halide's library brings an LLVM of its own.
//
// `repeat_edge` on an intermediate stops its window from sliding, and turns the vectors at each end of a row into
// scalar loads. So rows are clamped only where an input is read, and a stored row has its ends repeated beside it.
#include <Halide.h>

#include <string>
#include <vector>

#include "pipelines/constants.h"

namespace {

using Halide::Expr;
using Halide::Func;
using Halide::ImageParam;
using Halide::Var;

const Halide::Target target =
    Halide::get_host_target().with_feature(Halide::Target::NoBoundsQuery).with_feature(Halide::Target::NoRuntime);
const int lanes = target.natural_vector_size<float>();
const Var x("x"), y("y"), strip("strip");

/// The images are square and of one size. Several outputs are one tuple, so that they share a loop.
struct Algorithm {
  std::vector<ImageParam> inputs;
  Expr n = inputs[0].width() / 64 * 64;
  std::vector<Func> stored;
  Func output;

  Expr row(const Expr& wanted) const { return Halide::clamp(wanted, 0, n - 1); }

  /// The column of an input about the nearest pixel that is in the image.
  auto column(int input) const {
    return [=, this](int, int dy) { return Halide::cast<float>(inputs[input](x, row(row(y) + dy))); };
  }

  /// Stores `value`, which is in terms of x and y, and gives its neighbours up to `radius` columns away.
  auto store(const Expr& value, int radius) {
    Func plain, padded;
    plain(x, y) = value;
    const Halide::RDom inside(0, n);
    padded(x, y) = Halide::undef<float>();
    padded(inside, y) = plain(inside, y);
    padded.bound(x, -lanes, n + 2 * lanes).update().vectorize(inside, lanes);
    for (int i = 1; i <= radius; ++i) {
      padded(-i, y) = padded(0, y);
      padded(n - 1 + i, y) = padded(n - 1, y);
    }
    for (int i = 1; i < padded.num_update_definitions(); ++i) padded.update(i).unscheduled();
    stored.push_back(padded);
    return [=](int dx, int dy) -> Expr { return padded(x + dx, y + dy); };
  }
};

ImageParam floats() { return {Halide::Float(32), 2}; }

// Separable filters go down first, since that pass needs no neighbours to the side.

Algorithm edges() {
  Algorithm a{{ImageParam(Halide::UInt(8), 2)}};
  const auto down = a.store(BLUR_Y(a.column(0)) * BYTE_TO_UNIT, 2);
  const auto smooth = a.store(BLUR_X(down), 1);
  a.output(x, y) = Halide::sqrt(SOBEL_X(smooth) * SOBEL_X(smooth) + SOBEL_Y(smooth) * SOBEL_Y(smooth));
  return a;
}

Algorithm unsharp() {
  Algorithm a{{floats(), floats(), floats()}};
  const auto grey = a.store(GREY(a.column(0)(0, 0), a.column(1)(0, 0), a.column(2)(0, 0)), 0);
  const auto down = a.store(BLUR_Y(grey), 2);
  const Expr gain = SHARPENING(grey(0, 0), BLUR_X(down));
  a.output(x, y) = Halide::Tuple(a.inputs[0](x, y) * gain, a.inputs[1](x, y) * gain, a.inputs[2](x, y) * gain);
  return a;
}

Algorithm harris() {
  Algorithm a{{floats()}};
  const auto in = a.column(0);
  const auto sum = a.store(in(0, -1) + 2 * in(0, 0) + in(0, 1), 1);
  const auto difference = a.store(in(0, 1) - in(0, -1), 1);
  const auto dx = a.store(sum(1, 0) - sum(-1, 0), 0);
  const auto dy = a.store(difference(-1, 0) + 2 * difference(0, 0) + difference(1, 0), 0);
  const auto box_sum = [&](const auto& p, const auto& q) {
    const auto down = a.store(p(0, -1) * q(0, -1) + p(0, 0) * q(0, 0) + p(0, 1) * q(0, 1), 1);
    return down(-1, 0) + down(0, 0) + down(1, 0);
  };
  const Expr xx = box_sum(dx, dx), yy = box_sum(dy, dy), xy = box_sum(dx, dy);
  a.output(x, y) = CORNER_RESPONSE(xx, yy, xy);
  return a;
}

Algorithm reaction_diffusion() {
  Algorithm a{{floats(), floats()}};
  const auto field = [&](int input) {
    const auto column = a.column(input);
    return [column, row = a.store(column(0, 0), 1)](int dx, int dy) { return dy == 0 ? row(dx, 0) : column(0, dy); };
  };
  const auto u = field(0), v = field(1);
  const Expr reaction = u(0, 0) * v(0, 0) * v(0, 0);
  a.output(x, y) = Halide::Tuple(NEXT_U(u(0, 0), LAPLACIAN(u), reaction), NEXT_V(v(0, 0), LAPLACIAN(v), reaction));
  return a;
}

/// Parallel strips of rows. Each stage holds a window of rows, which slides down the strip `step` at a time.
void slide(Algorithm& a, int height, int step) {
  const Var band;
  a.output.split(y, strip, y, height).parallel(strip).split(y, band, y, step).vectorize(x, lanes);
  for (Func& stage : a.stored) stage.store_at(a.output, strip).compute_at(a.output, band);
}

void short_strips(Algorithm& a) { slide(a, 16, 1); }
void tall_strips(Algorithm& a) { slide(a, 64, 1); }
void bands(Algorithm& a) { slide(a, 64, 8); }

Halide::Module compile(const std::string& name, Algorithm a, void (*schedule)(Algorithm&)) {
  schedule(a);
  // A tuple's images have the bounds of its first.
  std::vector<Halide::OutputImageParam> images(a.inputs.begin(), a.inputs.end());
  images.push_back(a.output.output_buffers()[0]);
  for (auto& image : images) image.dim(0).set_bounds(0, a.n).dim(1).set_bounds(0, a.n).set_stride(a.n);
  return a.output.compile_to_module({a.inputs.begin(), a.inputs.end()}, name, target);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
#define COMPILE(name, schedule) compile("halide_" #name "_" #schedule, name(), schedule),
#define COMPILE_ALL(name) FOR_EACH_SCHEDULE(COMPILE, name)
  Halide::link_modules("pipelines", {FOR_EACH_STENCIL_PIPELINE(COMPILE_ALL)})
      .compile({{Halide::OutputFileType::object, argv[1]}});
  // Its destructors run even where the benchmark has been copied to an older processor, to time a GPU.
  Halide::compile_standalone_runtime(argv[2], Halide::Target(target.os, target.arch, target.bits));
}
