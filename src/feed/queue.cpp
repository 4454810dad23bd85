#include "feed/queue.hpp"

#include <algorithm>
#include <utility>

namespace dc::feed {

void Queue::append(std::int64_t time, Bytes values) {
  // An empty run is harmless, so nothing is amiss if the bytes then find no memory.
  if (runs_.empty() || runs_.back().time != time) runs_.push_back({time, 0});
  bytes_.insert(bytes_.end(), values.begin(), values.end());
  runs_.back().bytes += values.size();
}

void Queue::drop_oldest(std::size_t count) {
  dropped_bytes_ += count * value_bytes_;
  for (std::size_t left = count * value_bytes_; left != 0;) {
    const std::size_t bytes = std::min(left, runs_.front().bytes);
    left -= bytes;
    runs_.front().bytes -= bytes;
    if (runs_.front().bytes == 0) runs_.pop_front();
  }
  if (2 * dropped_bytes_ >= bytes_.size())
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(std::exchange(dropped_bytes_, 0)));
}

void Queue::clear() {
  bytes_.clear();
  dropped_bytes_ = 0;
  runs_.clear();
}

}  // namespace dc::feed
