// on_device DEVICE PROGRAM: runs the program on that device, or tells CTest to skip it if there is none here.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <dotcompute/dotcompute.hpp>

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (argc < 3) return 2;
  try {
    (void)dc::Device::open(argv[1]);
  } catch (const dc::Error& error) {
    std::puts(error.what());
    return error.kind() == dc::ErrorKind::unavailable ? skipped : 1;
  }
  setenv("DOTCOMPUTE_DEVICE", argv[1], 1);
  execv(argv[2], argv + 2);
  std::perror(argv[2]);
  return 1;
}
