#include "feed/cutters.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace dc::feed {

namespace {

void append(std::vector<std::byte>& target, Bytes values) { target.insert(target.end(), values.begin(), values.end()); }

/// Removes up to `count` values from the front of `values`, and returns them.
Bytes take(Bytes& values, std::size_t count, std::size_t value_bytes) {
  const Bytes first = values.first(std::min(count, values.size() / value_bytes) * value_bytes);
  values = values.subspan(first.size());
  return first;
}

class Batcher final : public Cutter {
 public:
  Batcher(Batches options, std::size_t value_bytes, Emit emit)
      : options_(options), value_bytes_(value_bytes), emit_(std::move(emit)) {}

  bool add(std::int64_t time, Bytes values) override {
    while (!values.empty()) {
      if (held_.empty()) due_ = time + std::min(options_.delay.count(), INT64_MAX - time);
      append(held_, take(values, options_.count - size(), value_bytes_));
      if (size() == options_.count) cut(false);
    }
    return true;
  }

  void advance(std::int64_t now) override {
    if (now >= due_) cut(false);
  }
  void flush() override { cut(true); }

  [[nodiscard]] Wake wake() const override { return held_.empty() ? Wake{1} : Wake{options_.count - size(), due_}; }

 private:
  [[nodiscard]] std::size_t size() const { return held_.size() / value_bytes_; }

  void cut(bool is_flushed) {
    if (held_.empty()) return;
    const std::int64_t begin = std::exchange(position_, position_ + static_cast<std::int64_t>(size()));
    emit_(held_, {.size = size(), .begin = begin, .end = position_, .is_flushed = is_flushed});
    held_.clear();
  }

  Batches options_;
  std::size_t value_bytes_;
  Emit emit_;
  std::vector<std::byte> held_;
  std::int64_t position_ = 0;
  std::int64_t due_ = INT64_MAX;
};

/// Windows along an axis of positions or times. A value is kept once, in its pane: the stretch between two neighbouring
/// edges of windows.
class Windows {
 public:
  /// No window begins before `first`.
  Windows(std::int64_t size, std::int64_t step, std::int64_t first, std::size_t value_bytes, Emit emit)
      : size_(size), step_(step != 0 ? step : size), next_(first), value_bytes_(value_bytes), emit_(std::move(emit)) {}

  [[nodiscard]] std::int64_t pane_end(std::int64_t at) const {
    return std::min(step_down(at), step_down(at - size_) + size_) + step_;
  }
  /// No window that covers `at` may have ended.
  void add(std::int64_t at, Bytes values) { append(panes_[pane_end(at) - 1], values); }

  [[nodiscard]] bool empty() const { return panes_.empty(); }
  /// Of the first window that has values.
  [[nodiscard]] std::int64_t next_end() const {
    return empty() ? INT64_MAX : std::max(next_, step_down(panes_.begin()->first - size_) + step_) + size_;
  }

  void end_up_to(std::int64_t at) {
    while (next_end() <= at) emit_next(false);
  }
  /// The windows stay open for values that are yet to come.
  void flush() {
    const std::int64_t first_open = next_;
    while (!empty()) emit_next(true);
    next_ = first_open;
  }

 private:
  /// The last multiple of the step at or before `at`.
  [[nodiscard]] std::int64_t step_down(std::int64_t at) const { return at - (((at % step_) + step_) % step_); }

  void emit_next(bool is_flushed) {
    const std::int64_t end = next_end();
    joined_.clear();
    for (auto pane = panes_.begin(); pane != panes_.end() && pane->first < end; ++pane) append(joined_, pane->second);
    next_ = end - size_ + step_;
    panes_.erase(panes_.begin(), panes_.lower_bound(next_));
    emit_(joined_, {.size = joined_.size() / value_bytes_, .begin = end - size_, .end = end, .is_flushed = is_flushed});
  }

  std::int64_t size_;
  std::int64_t step_;
  std::int64_t next_;  ///< Windows that begin before it have ended.
  std::size_t value_bytes_;
  Emit emit_;
  std::map<std::int64_t, std::vector<std::byte>> panes_;  ///< By the last point of each.
  std::vector<std::byte> joined_;
};

class ByCount final : public Cutter {
 public:
  ByCount(CountWindows options, std::size_t value_bytes, Emit emit)
      : windows_(static_cast<std::int64_t>(options.size), static_cast<std::int64_t>(options.step), 0, value_bytes,
                 std::move(emit)),
        value_bytes_(value_bytes) {}

  bool add(std::int64_t /*time*/, Bytes values) override {
    while (!values.empty()) {
      const Bytes part = take(values, windows_.pane_end(position_) - position_, value_bytes_);
      windows_.add(position_, part);
      position_ += static_cast<std::int64_t>(part.size() / value_bytes_);
      windows_.end_up_to(position_);
    }
    return true;
  }

  void advance(std::int64_t /*now*/) override {}
  void flush() override { windows_.flush(); }

  [[nodiscard]] Wake wake() const override {
    return {static_cast<std::size_t>(windows_.pane_end(position_) - position_)};
  }

 private:
  Windows windows_;
  std::size_t value_bytes_;
  std::int64_t position_ = 0;
};

class ByTime final : public Cutter {
 public:
  ByTime(TimeWindows options, bool has_event_time, std::size_t value_bytes, Emit emit)
      : windows_(options.size.count(), options.step.count(), INT64_MIN, value_bytes, std::move(emit)),
        lateness_(options.lateness.count()),
        has_event_time_(has_event_time) {}

  bool add(std::int64_t time, Bytes values) override {
    if (time < watermark_) return false;
    if (values.empty()) return true;
    windows_.add(time, values);
    move_watermark(time - lateness_);
    return true;
  }

  void advance(std::int64_t now) override {
    if (!has_event_time_) move_watermark(now);
  }
  void flush() override { windows_.flush(); }

  [[nodiscard]] Wake wake() const override {
    return has_event_time_ || windows_.empty() ? Wake{1} : Wake{SIZE_MAX, windows_.next_end()};
  }

 private:
  void move_watermark(std::int64_t time) {
    watermark_ = std::max(watermark_, time);
    windows_.end_up_to(watermark_);
  }

  Windows windows_;
  std::int64_t lateness_;
  bool has_event_time_;
  std::int64_t watermark_ = INT64_MIN;  ///< A value before it is late.
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const FeedOptions& options, bool has_event_time, std::size_t value_bytes,
                                    Emit emit) {
  if (const auto* batches = std::get_if<Batches>(&options.window))
    return std::make_unique<Batcher>(*batches, value_bytes, std::move(emit));
  if (const auto* windows = std::get_if<CountWindows>(&options.window))
    return std::make_unique<ByCount>(*windows, value_bytes, std::move(emit));
  return std::make_unique<ByTime>(std::get<TimeWindows>(options.window), has_event_time, value_bytes, std::move(emit));
}

}  // namespace dc::feed
