// Programs for processes.sh. Each prints what that looks for.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <dotcompute/dotcompute.hpp>
#include <string_view>

namespace {

// NOLINTBEGIN(cert-err58-cpp,*-avoid-non-const-global-variables)
const dc::Device device = dc::Device::open("cpu");
const dc::Buffer<int> numbers(1 << 20);
dc::Graph graph;
// NOLINTEND(cert-err58-cpp,*-avoid-non-const-global-variables)

void record() {
  graph = device.record([](dc::Stream& s) {
    const dc::Buffer<int> t(numbers.size());
    s.for_each(t.size(), [=](int i) { t[i] = i; });
    s.for_each(t.size(), [=, out = numbers](int i) { out[i] = t[i] * 2; });
  });
}

void fuse() {
  record();
  graph.run();
  const bool has_llvm = dlopen("libLLVM.so.19.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  std::printf("result %d, kernels %zu, llvm %s\n%s", numbers.read()[21], graph.stats().kernels,
              has_llvm ? "loaded" : "absent", graph.explain().c_str());
}

void leave_in_flight() {
  record();
  for (int run = 0; run < 20; ++run) graph.run();
  for (int i = 0; i < 10; ++i) device.for_each(1, [out = numbers, by = dc::Constant(i)](int) { out[0] += by; });
}

void run_in_child() {
  record();
  graph.run();
  if (fork() != 0) return void(wait(nullptr));
  try {
    graph.run();
  } catch (const dc::Error& error) {
    std::puts(error.what());
  }
}

void launch() {
  const auto work = [](const dc::Stream& s) { s.for_each(numbers.size(), [out = numbers](int i) { out[i] += i; }); };
  work(device);
  std::printf("result %d, known %d\n", numbers.read()[21], static_cast<int>(device.tune(work)[0].was_known));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "fuse") fuse();
  if (name == "leave_in_flight") leave_in_flight();
  if (name == "run_in_child") run_in_child();
  if (name == "launch") launch();
}
