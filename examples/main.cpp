#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "demo.hpp"

namespace {

void list_devices(const dc::Device& chosen) {
  const dc::Discovery found = dc::discover();
  std::puts("Devices:");
  for (const dc::DeviceInfo& device : found.devices) {
    std::printf("%c %-9s %s (%s), %zu compute units, %.1f GiB%s%s\n", device.id == chosen.id() ? '*' : ' ',
                device.id.c_str(), device.name.c_str(), device.driver.c_str(), device.compute_units,
                static_cast<double>(device.memory_bytes) / (1U << 30U), device.problem.empty() ? "" : "; ",
                device.problem.c_str());
  }
  for (const dc::MissingBackend& missing : found.missing) {
    std::printf("  %-9s absent: %s\n", missing.name.c_str(), missing.reason.c_str());
  }
  std::puts("");
}

void save(const Picture& picture, const std::filesystem::path& path) {
  write_png(picture, path);
  std::printf("%-11s written to %s\n", "", path.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  std::string input;
  std::string folder = "demo-output";
  CLI::App app("Draws a Mandelbrot set and sharpens a picture, beside the same code in a plain loop.");
  app.add_option("picture", input, "A PNG, JPEG, BMP or GIF file to sharpen; the default is the Mandelbrot set");
  app.add_option("--out", folder, "The folder for the results")->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  try {
    const std::optional<Picture> own = input.empty() ? std::nullopt : std::optional(read_picture(input));
    const std::filesystem::path out = folder;
    std::filesystem::create_directories(out);
    const dc::Device device = dc::Device::open();
    list_devices(device);

    const Picture set = draw_mandelbrot(device);
    save(set, out / "mandelbrot.png");
    save(sharpen(device, own ? *own : set), out / "sharpened.png");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotcompute-demo: %s\n", error.what());
    return 1;
  }
}
