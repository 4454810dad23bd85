#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/feed/host.hpp"

namespace dc {

/// Names a subscriber. Dropping this does not unsubscribe, so the subscriber gets the batch that closing delivers.
class Subscription {
 public:
  Subscription() = default;
  Subscription(std::weak_ptr<feed::State> state, std::uint64_t id) : state_(std::move(state)), id_(id) {}

  /// The callback is not called again. If it is running, this waits for it, unless a callback of that feed is the
  /// caller. Any thread may call this, any number of times.
  void unsubscribe() const {
    if (const auto state = state_.lock()) feed::unsubscribe(*state, id_);
  }

 private:
  std::weak_ptr<feed::State> state_;
  std::uint64_t id_ = 0;
};

/// What one query of a feed gives. It runs once for each batch, and only while it has a subscriber.
template <class R>
class Results {
 public:
  /// For `Feed::query`.
  Results(std::shared_ptr<feed::State> state, std::function<R(const Buffer<std::byte>&)> query)
      : state_(std::move(state)), latest_(std::make_shared<Latest>(Latest{std::move(query)})) {}

  /// `callback` takes the result, and then a `dc::BatchInfo` if it likes. It runs on the feed's thread, after the
  /// earlier subscribers.
  template <class Callback>
  Subscription subscribe(Callback callback) const {  // NOLINT(modernize-use-nodiscard)
    const auto deliver = [latest = latest_, own = std::make_shared<Callback>(std::move(callback))](
                             const Buffer<std::byte>& values, const BatchInfo& batch) {
      const std::optional<R>& result = latest->result_for(values, batch.index);
      if (!result) return;
      if constexpr (std::is_invocable_v<Callback&, const R&, const BatchInfo&>) {
        (*own)(*result, batch);
      } else {
        (*own)(*result);
      }
    };
    return {state_, feed::subscribe(*state_, deliver)};
  }

 private:
  /// Only the feed's thread uses it.
  struct Latest {
    std::function<R(const Buffer<std::byte>&)> query;
    std::optional<std::uint64_t> index{};
    std::optional<R> result{};

    /// If the query throws, it does so for the first subscriber, and the others get nothing.
    const std::optional<R>& result_for(const Buffer<std::byte>& values, std::uint64_t batch) {
      if (std::exchange(index, batch) != batch) {
        result.reset();
        result.emplace(query(values));
      }
      return result;
    }
  };

  std::shared_ptr<feed::State> state_;
  std::shared_ptr<Latest> latest_;
};

}  // namespace dc
