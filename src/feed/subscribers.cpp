#include "feed/subscribers.hpp"

#include <utility>

#include "dotcompute/error.hpp"

namespace dc::feed {

std::uint64_t Subscribers::add(Subscriber subscriber) {
  const auto shared = std::make_shared<const Subscriber>(std::move(subscriber));
  const std::lock_guard lock(mutex_);
  if (is_closed_) throw Error(ErrorKind::stopped, "cannot subscribe to a feed that is closed");
  by_id_.emplace(++last_id_, shared);
  return last_id_;
}

void Subscribers::remove(std::uint64_t id) {
  decltype(by_id_)::node_type removed;
  const std::lock_guard lock(mutex_);
  removed = by_id_.extract(id);
}

void Subscribers::wait_for(std::uint64_t id) {
  std::unique_lock lock(mutex_);
  call_ended_.wait(lock, [&] { return running_ != id; });
}

void Subscribers::each(const std::function<void(const Subscriber&)>& visit) {
  std::unique_lock lock(mutex_);
  const std::uint64_t last = last_id_;
  for (auto next = by_id_.begin(); next != by_id_.end() && next->first <= last;) {
    running_ = next->first;
    std::shared_ptr<const Subscriber> subscriber = next->second;
    lock.unlock();
    visit(*subscriber);
    subscriber.reset();
    lock.lock();
    next = by_id_.upper_bound(std::exchange(running_, 0));
    call_ended_.notify_all();
  }
}

void Subscribers::close() {
  decltype(by_id_) removed;
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  removed.swap(by_id_);
}

}  // namespace dc::feed
