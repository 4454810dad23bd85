// Calls what halide_generator.cpp compiled. Its inputs and outputs are the first of a problem's arrays.
#include <HalideRuntime.h>

#include <memory>
#include <stdexcept>

#include "gomp.hpp"
#include "peers.hpp"
#include "pipelines/constants.h"

#define DECLARE(name, schedule)                             \
  extern "C" int halide_##name##_##schedule##_argv(void**); \
  extern "C" const halide_filter_metadata_t* halide_##name##_##schedule##_metadata();
#define DECLARE_ALL(name) FOR_EACH_SCHEDULE(DECLARE, name)
FOR_EACH_STENCIL_PIPELINE(DECLARE_ALL)

namespace bench {
namespace {

struct Loop {
  halide_task_t task;
  int first;
  int count;
  std::uint8_t* closure;
};

void run_share(void* data) {
  const Loop& loop = *static_cast<const Loop*>(data);
  const auto bound = [&](int side) {
    return loop.first + loop.count * (omp_get_thread_num() + side) / omp_get_num_threads();
  };
  for (int i = bound(0), end = bound(1); i < end; ++i) loop.task(nullptr, i, loop.closure);
}

/// Halide's own pool sleeps between loops, which would cost it more than a small image does.
int run_on_openmp_threads(void*, halide_task_t task, int first, int count, std::uint8_t* closure) {
  Loop loop{task, first, count, closure};
  GOMP_parallel(run_share, &loop, 0, 0);
  return 0;
}

/// It points into itself, so it must stay where it is made.
struct Arguments {
  Arguments(const halide_filter_metadata_t& metadata, const Problem& problem)
      : shape{{{0, problem.n, 1}, {0, problem.n, problem.n}}}, images(metadata.num_arguments) {
    for (std::size_t i = 0; i < images.size(); ++i) {
      images[i].host = reinterpret_cast<std::uint8_t*>(problem.arrays[i].bytes().data());
      images[i].type = metadata.arguments[i].type;
      images[i].dimensions = 2;
      images[i].dim = shape.data();
      pointers.push_back(&images[i]);
    }
  }

  std::array<halide_dimension_t, 2> shape;
  std::vector<halide_buffer_t> images;
  std::vector<void*> pointers;
};

Contender contender(const char* schedule, int (*entry)(void**), const halide_filter_metadata_t& metadata,
                    const Problem& problem) {
  return {"halide", schedule, false, [entry, arguments = std::make_shared<Arguments>(metadata, problem)](int count) {
            for (int i = 0; i < count; ++i) {
              if (entry(arguments->pointers.data()) != 0) throw std::runtime_error("a Halide pipeline failed");
            }
          }};
}

}  // namespace

void add_halide(std::vector<Contender>& peers, const Problem& problem) {
  halide_set_custom_do_par_for(run_on_openmp_threads);
#define ADD(name, schedule)    \
  if (problem.id == id_##name) \
    peers.push_back(           \
        contender(#schedule, halide_##name##_##schedule##_argv, *halide_##name##_##schedule##_metadata(), problem));
#define ADD_ALL(name) FOR_EACH_SCHEDULE(ADD, name)
  FOR_EACH_STENCIL_PIPELINE(ADD_ALL)
}

}  // namespace bench
