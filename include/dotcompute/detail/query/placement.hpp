// Where a query runs. A source that is too large for a device, or is shared between several, is cut into parts.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "dotcompute/device.hpp"

namespace dc {

/// A device's part in a hybrid run. Give each a weight, or none, and then each takes rows as fast as it gets through
/// them.
struct Share {
  Share(Device on) : device(std::move(on)) {}
  Share(Device on, double by) : device(std::move(on)), weight(by) {}

  Device device;
  std::optional<double> weight;
};

}  // namespace dc

namespace dc::query {

struct Placement {
  Device device;
  std::vector<Share> shares{};
  std::size_t chunk_bytes = 0;  ///< 0 cuts only a source that does not fit.
};

/// Throws unless they can be used.
void check_shares(const std::vector<Share>& shares);

struct Part {
  std::size_t first = 0;
  std::size_t rows = 0;
  std::optional<std::size_t> share;  ///< Who runs it, if not the first to be free.
  bool is_chunk = false;             ///< A device is to hold no more of the source than this.
};

/// In the order of the rows. There are none if the placement's own device runs the whole.
std::vector<Part> cut(const Placement& placement, std::size_t rows, std::size_t bytes);

/// Calls `run(index, device)` for each part. A device with memory of its own has two going at once, so that one's copy
/// overlaps the other's kernels.
void run_parts(const Placement& placement, const std::vector<Part>& parts,
               const std::function<void(std::size_t, const Device&)>& run);

/// `run(device, part of pipe, is the whole)` for each part, in order.
template <class Pipe, class Run>
auto each_part(const Placement& placement, const Pipe& pipe, const Run& run) {
  using Outcome = decltype(run(placement.device, pipe, true));
  const std::vector<Part> parts = cut(placement, pipe.rows(), pipe.bytes());
  std::vector<Outcome> outcomes;
  if (parts.empty()) outcomes.push_back(run(placement.device, pipe, true));

  std::vector<std::optional<Outcome>> places(parts.size());
  if (!parts.empty()) {
    run_parts(placement, parts, [&](std::size_t index, const Device& device) {
      const Pipe part = pipe.slice(parts[index].first, parts[index].rows);
      places[index].emplace(run(device, parts[index].is_chunk ? part.standalone() : part, false));
    });
  }
  for (std::optional<Outcome>& place : places) {
    if (place) outcomes.push_back(std::move(*place));
  }
  return outcomes;
}

}  // namespace dc::query
