#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dc::runtime {

/// A way to run a chain of kernels on the CPU so that each finds in the cache what the one before it wrote. All advance
/// together, a band at a time, and each runs the rows that the later ones are about to read. A row is one index on a
/// kernel's outermost axis. Two threads may both run the rows between their shares.
struct Bands {
  /// Rows or bytes, from `begin` up to `end`.
  struct Span {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    [[nodiscard]] std::int64_t size() const { return end > begin ? end - begin : 0; }
  };

  /// Row `r` touches the bytes of a buffer from `r * pitch + low` up to `r * pitch + high`.
  struct Rows {
    std::int64_t pitch;
    std::int64_t low;
    std::int64_t high;

    [[nodiscard]] Span bytes(Span rows) const;
    /// Those that touch any of `bytes`.
    [[nodiscard]] Span rows(Span bytes) const;
  };

  struct Stage {
    std::size_t axis;
    std::int64_t rows;
    std::int64_t step;  ///< Bands start at multiples of this.
    bool runs_all;      ///< Otherwise it runs only the rows that are read.
  };

  struct Link {
    std::uint32_t writer;
    std::uint32_t reader;
    Rows written;
    Rows read;
  };

  /// A buffer that is never in memory as a whole. Each thread keeps the rows that it still needs.
  struct Window {
    std::uint32_t writer;
    Rows rows;
    std::int64_t size_bytes;
  };

  /// What a thread knows of a stage: the rows that it has run and kept, and for the next band, the rows that must be
  /// there and those of them that are still to run.
  struct Progress {
    Span done;
    Span wanted;
    Span to_run;
  };

  /// Fills in `wanted` and `to_run` of each stage.
  void advance(std::int64_t band, std::span<Progress> progress) const;
  /// The rows of each stage for a thread that starts at this band. No other thread wants more there.
  [[nodiscard]] std::vector<Span> wanted(std::int64_t band) const;

  std::vector<Stage> stages;
  std::vector<Link> links;
  std::vector<Window> windows;
  std::int64_t count = 1;
  std::int64_t least_run = 1;  ///< The fewest bands that are worth taking at once.
};

}  // namespace dc::runtime
