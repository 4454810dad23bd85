// Cases that need a process of their own. The device comes from the environment.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <dotcompute/dotcompute.hpp>
#include <string_view>

namespace {

const dc::Device device = dc::Device::open();
const dc::Buffer<int> counts(100'000);

void increment(const dc::Buffer<int>& x) {
  device.for_each(x.size(), [=](std::size_t i) { ++x[i]; });
}

template <class Child>
bool child_succeeds(Child child) {
  const pid_t id = fork();
  if (id == 0) std::exit(child() ? 0 : 1);
  int status = -1;
  waitpid(id, &status, 0);
  return status == 0;
}

template <class Work>
bool throws_about_fork(Work work) {
  try {
    work();
  } catch (const dc::Error& error) {
    return std::string_view(error.what()).find("fork") != std::string_view::npos;
  }
  return false;
}

bool survives_fork() {
  increment(counts);
  const bool children = child_succeeds([] { return throws_about_fork([] { increment(counts); }); }) &&
                        child_succeeds([] { return throws_about_fork([] { (void)counts.read(); }); }) &&
                        child_succeeds([] { return true; });
  increment(counts);
  return children && counts.read()[5] == 2;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "fork") return survives_fork() ? 0 : 1;
  if (name == "globals") {
    for (int i = 0; i < 50; ++i) increment(counts);
  } else if (name == "unseen_fault") {
    device.for_each(100'000, [](std::size_t i) {
      if (i == 99'999) dc::fail("nobody looks");
    });
  } else if (name == "endless_kernel") {
    // This also shows that a launch does not wait for its kernel.
    device.for_each(1, [flag = counts](std::size_t) {
      while (dc::atomic_load(flag[0]) == 0) {
      }
    });
  } else {
    return 2;
  }
}
