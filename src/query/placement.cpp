#include "dotcompute/detail/query/placement.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <future>
#include <mutex>

#include "dotcompute/error.hpp"

namespace dc::query {
namespace {

/// Without weights, the devices share about this many parts, so that they end together.
constexpr std::size_t measured_parts = 32;
constexpr std::size_t least_measured_rows = 16384;

/// Two chunks are on a device at once, with their results and a join's index beside them.
constexpr std::size_t chunks_in_memory = 16;
/// Larger chunks would save few launches, and put off the first kernel.
constexpr std::size_t most_chunk_bytes = std::size_t{256} << 20U;

/// The size of a chunk for this device, or 0 if it can take the source whole.
std::size_t chunk_bytes_for(const Placement& placement, const Device& device, std::size_t bytes) {
  if (placement.chunk_bytes != 0) return placement.chunk_bytes;
  const DeviceInfo& info = device.info();
  if (info.capabilities.host_memory || bytes <= std::min(info.memory_bytes / 2, info.limits.buffer_bytes)) return 0;
  return std::min(info.memory_bytes / chunks_in_memory, most_chunk_bytes);
}

/// Hands out the parts, and keeps the first error.
class Dispatcher {
 public:
  Dispatcher(const std::vector<Part>& parts, std::size_t shares) : queues_(shares) {
    for (std::size_t index = 0; index < parts.size(); ++index) queues_[parts[index].share.value_or(0)].push_back(index);
    is_shared_ = !parts.front().share;
  }

  void work(std::size_t share, const std::function<void(std::size_t)>& run) {
    std::unique_lock lock(mutex_);
    for (std::deque<std::size_t>& queue = queues_[is_shared_ ? 0 : share]; !queue.empty() && !error_; lock.lock()) {
      const std::size_t index = queue.front();
      queue.pop_front();
      lock.unlock();
      try {
        run(index);
      } catch (...) {
        const std::lock_guard guard(mutex_);
        if (!error_) error_ = std::current_exception();
      }
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::vector<std::deque<std::size_t>> queues_;
  bool is_shared_ = false;
  std::exception_ptr error_;
};

std::vector<Share> shares_of(const Placement& placement) {
  return placement.shares.empty() ? std::vector<Share>{{placement.device, 1}} : placement.shares;
}

}  // namespace

void check_shares(const std::vector<Share>& shares) {
  const auto refuse = [](const char* why) {
    throw Error(ErrorKind::invalid_argument, std::string("a query's split ") + why);
  };
  if (shares.empty()) refuse("needs at least one device");
  double total = 0;
  for (const Share& share : shares) {
    if (share.weight.has_value() != shares.front().weight.has_value())
      refuse("takes a weight for every device, or for none");
    if (!(share.weight.value_or(1) >= 0)) refuse("has a weight that is negative or not a number");
    total += share.weight.value_or(1);
  }
  if (total == 0 || !std::isfinite(total)) refuse("needs weights whose total is finite and above zero");
}

std::vector<Part> cut(const Placement& placement, std::size_t rows, std::size_t bytes) {
  std::vector<Part> parts;
  if (placement.shares.empty()) {
    const std::size_t chunk_bytes = chunk_bytes_for(placement, placement.device, bytes);
    if (chunk_bytes == 0 || bytes <= chunk_bytes) return parts;
  }
  const auto add = [&](std::size_t first, std::size_t end, std::size_t most_rows, std::size_t chunk_bytes,
                       std::optional<std::size_t> share) {
    if (chunk_bytes != 0 && bytes != 0)
      most_rows = std::min(most_rows, std::max<std::size_t>(chunk_bytes / ((bytes + rows - 1) / rows), 1));
    for (; first < end; first += parts.back().rows)
      parts.push_back({first, std::min(most_rows, end - first), share, chunk_bytes != 0});
  };
  if (rows < 2) return parts;

  const std::vector<Share> shares = shares_of(placement);
  double total = 0;
  std::size_t least_chunk_bytes = 0;
  for (const Share& share : shares) {
    total += share.weight.value_or(0);
    const std::size_t own = chunk_bytes_for(placement, share.device, bytes);
    if (own != 0 && (least_chunk_bytes == 0 || own < least_chunk_bytes)) least_chunk_bytes = own;
  }
  if (total == 0) add(0, rows, std::max(rows / measured_parts, least_measured_rows), least_chunk_bytes, std::nullopt);
  double so_far = 0;
  for (std::size_t share = 0, first = 0; total != 0 && share < shares.size(); ++share) {
    so_far += shares[share].weight.value_or(0);
    const std::size_t end =
        so_far == total ? rows : std::min(rows, static_cast<std::size_t>(static_cast<double>(rows) * (so_far / total)));
    add(std::exchange(first, end), end, rows, chunk_bytes_for(placement, shares[share].device, bytes), share);
  }
  return parts;
}

void run_parts(const Placement& placement, const std::vector<Part>& parts,
               const std::function<void(std::size_t, const Device&)>& run) {
  const std::vector<Share> shares = shares_of(placement);
  Dispatcher dispatcher(parts, shares.size());
  {
    const auto work = [&](std::size_t share) {
      dispatcher.work(share, [&](std::size_t index) { run(index, shares[share].device); });
    };
    std::vector<std::future<void>> threads;
    for (std::size_t share = 0; share < shares.size(); ++share) {
      const int count = (shares[share].device.info().capabilities.host_memory ? 1 : 2) - (share == 0 ? 1 : 0);
      for (int i = 0; i < count; ++i) threads.push_back(std::async(std::launch::async, work, share));
    }
    work(0);
  }
  dispatcher.rethrow();
}

}  // namespace dc::query
