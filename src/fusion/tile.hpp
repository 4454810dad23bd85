// A chain of stencils as one grid kernel. Each group works out a tile of each stage, with the halo that the later ones
// read, in group memory, and only the last stage writes to a buffer.
#pragma once

#include "fusion/recompute.hpp"

namespace dc::fusion {

class Tiling {
 public:
  /// The items of each group.
  static constexpr std::uint64_t group_items = 256;

  /// `stages` are in the order that they run. All but the last are definitions that only later stages read.
  Tiling(std::vector<SharedKernel> stages, std::size_t group_memory_bytes);

  /// Why they cannot be tiled, or an empty string.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// How often the first stage's items run, on average.
  [[nodiscard]] double repeats() const;
  [[nodiscard]] const Triple& tile() const { return tile_; }

  [[nodiscard]] SharedKernel build() const;

 private:
  struct Stage {
    SharedKernel kernel;
    Sources sources{};
    /// Its items in a group go this far before the first of the tile and past the last, on each axis.
    std::optional<std::array<passes::Range, 3>> halo{};
  };

  std::string add_halos(const Stage& reader);
  [[nodiscard]] Triple size_of(const Stage& stage) const;

  std::vector<Stage> stages_;
  Triple tile_{};
  std::string problem_;
};

}  // namespace dc::fusion
