// Captures and parameters that cannot reach a device. Clang's -verify checks each message and its line.
#include <dotcompute/dotcompute.hpp>
#include <functional>
#include <optional>
#include <span>
#include <vector>

struct Settings {
  int size;
  const float* weights;
};

[[dc::kernel]] void takes_pointer(dc::Item item,
                                  int* out) {  // expected-error {{kernel 'takes_pointer' takes 'out' of type 'int *', which points into the host's memory}}
  out[item.global.x] = 1;
}

struct Filter {
  dc::Buffer<int> x;
  void run(const dc::Device& d) {
    d.for_each(1, [this](int i) { x[i] = 1; });  // expected-error {{captures 'this'}}
    d.for_each(1, [*this](int i) { x[i] = 1; });
  }
};

int twice(int x) { return 2 * x; }

void launches(const dc::Device& d, dc::Buffer<int> x, int* pointer, std::vector<int> vector, std::span<int> span,
              Settings settings, std::optional<dc::Buffer<int>> maybe, std::function<int(int)> function) {
  d.for_each(1, [&](int i) { x[i] = 1; });   // expected-error {{captures 'x' by reference; capture by value, as with [=]}}
  d.for_each(1, [&x](int i) { x[i] = 1; });  // expected-error {{captures 'x' by reference}}
  d.for_each(1, [=](int i) { pointer[i] = 1; });    // expected-error {{takes 'pointer' of type 'int *', which points into the host's memory; put the data in a dc::Buffer}}
  d.for_each(1, [=](int i) { x[i] = vector[i]; });  // expected-error {{takes 'vector' of type 'std::vector<int>', which holds a pointer}}
  d.for_each(1, [=](int i) { span[i] = 1; });       // expected-error {{takes 'span' of type 'std::span<int>'}}
  d.for_each(1, [=](int i) { x[i] = settings.size; });  // expected-error {{takes 'settings.weights' of type 'const float *'}}
  d.for_each(1, [=](int i) { (*maybe)[i] = 1; });       // expected-error {{holds a buffer that may not be there}}
  d.for_each(1, [=](int i) { x[i] = function(i); });    // expected-error {{takes 'function' of type 'std::function<int (int)>'}}
  d.for_each(1, [=, f = &twice](int i) { x[i] = f(i); });  // expected-error {{pass a lambda that calls the function}}
  const auto helper = [&](int i) { return x[i]; };         // expected-error {{captures 'helper.x' by reference}}
  d.for_each(1, [=](int i) { x[i] = helper(i); });
}
