#include "picture.hpp"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <memory>
#include <stdexcept>

Picture read_picture(const std::string& path) {
  Picture picture{};
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(path.c_str(), &picture.width, &picture.height, &picture.channels, 0), stbi_image_free);
  if (!bytes) {
    throw std::runtime_error("cannot read " + path + " (" + stbi_failure_reason() +
                             "); use a PNG, JPEG, BMP or GIF file");
  }
  picture.bytes.assign(bytes.get(),
                       bytes.get() + static_cast<std::size_t>(picture.width) * picture.height * picture.channels);
  return picture;
}

void write_png(const Picture& picture, const std::string& path) {
  if (stbi_write_png(path.c_str(), picture.width, picture.height, picture.channels, picture.bytes.data(), 0) == 0) {
    throw std::runtime_error("cannot write " + path + "; choose another folder with --out");
  }
}
