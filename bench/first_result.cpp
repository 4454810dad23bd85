// Prints the monotonic time of its first result on a device, and then the memory that the runtime takes for itself.
// The device "cuda-driver" stands for the driver's own start, with no kernel.
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <dotcompute/dotcompute.hpp>
#include <fstream>
#include <string>

namespace {

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// Resident memory that is not shared with a file.
long private_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  long kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

bool start_cuda_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return false;
  const auto init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto retain_context = reinterpret_cast<int (*)(void**, int)>(dlsym(driver, "cuDevicePrimaryCtxRetain"));
  void* context = nullptr;
  return init(0) == 0 && retain_context(&context, 0) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string id = argc > 1 ? argv[1] : "cpu";
  if (id == "cuda-driver") {
    if (!start_cuda_driver()) return 1;
    std::printf("%.9f 0\n", now());
    return 0;
  }
  const long before = private_bytes();
  const dc::Device device = dc::Device::open(id);
  const dc::Buffer<int> out(1024);
  const auto kernel = [=](std::size_t i) {
    if (i < out.size()) out[i] = static_cast<int>(i);
  };
  device.for_each(out.size(), kernel);
  if (out.read()[7] != 7) return 1;
  const double first = now();

  // Enough to start every thread and to fill the queue.
  for (int i = 0; i < 1000; ++i) device.for_each(1 << 18, kernel);
  device.wait();
  std::printf("%.9f %ld\n", first, private_bytes() - before);
}
