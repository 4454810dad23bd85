#include "actor/reply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "actor/system.hpp"
#include "runtime/process.hpp"

namespace dc::actor {

Reply::Reply(std::shared_ptr<System> system, std::span<const std::uint32_t> ids, std::size_t answer_bytes)
    : system_(std::move(system)),
      count_(ids.size()),
      answer_bytes_(answer_bytes),
      is_ready_(ids.empty()),
      missing_(ids.size()),
      answers_(ids.size() * answer_bytes) {
  if (answers_.empty()) return;
  first_actor_ = ids.front();
  if (std::ranges::adjacent_find(ids, [](std::uint32_t a, std::uint32_t b) { return b != a + 1; }) == ids.end()) return;
  places_.reserve(ids.size());
  for (const std::uint32_t id : ids) places_.push_back({id, 0, places_.size()});
  std::ranges::sort(places_, {}, [](const Place& place) { return std::pair(place.actor, place.index); });
}

std::size_t Reply::place_of(std::uint32_t actor) {
  if (places_.empty()) return actor - first_actor_;
  const auto first = std::ranges::lower_bound(places_, actor, {}, &Place::actor);
  return first[first->answered++].index;
}

void Reply::answer(std::span<const Answer> answers) {
  std::unique_lock lock(mutex_);
  if (is_ready()) return;
  for (const auto& [header, bytes] : answers) {
    if (answer_bytes_ != 0) std::memcpy(&answers_[place_of(header.actor()) * answer_bytes_], bytes, answer_bytes_);
  }
  missing_ -= answers.size();
  if (missing_ == 0) complete(lock);
}

void Reply::fail(const Error& error) {
  std::unique_lock lock(mutex_);
  if (is_ready()) return;
  error_ = error;
  complete(lock);
}

void Reply::complete(std::unique_lock<std::mutex>& lock) {
  is_ready_.store(true, std::memory_order_release);
  std::vector<std::function<void()>> callbacks = std::move(callbacks_);
  const std::uint64_t timer = timer_;
  lock.unlock();
  if (timer != 0) system_->timers.cancel(timer);
  for (std::function<void()>& callback : callbacks) system_->callbacks.post(std::move(callback));
  system_->has_news.store(true, std::memory_order_relaxed);
}

Time Reply::set_timeout(Duration timeout, const std::string& family) {
  if (timeout == forever || is_ready()) return never;
  deadline_ = from_now(timeout);
  timeout_ = timeout;
  family_ = &family;
  const std::uint64_t timer = system_->timers.add(deadline_, [self = weak_from_this()] {
    if (const std::shared_ptr<Reply> reply = self.lock()) reply->time_out();
    return false;
  });
  const std::lock_guard lock(mutex_);
  timer_ = timer;
  return deadline_;
}

void Reply::time_out() {
  fail({ErrorKind::timeout, fmt::format("'{}' did not answer an ask within {:g} s", *family_,
                                        std::chrono::duration<double>(timeout_).count())});
}

bool Reply::wait(Duration timeout) {
  if (!is_ready() && timeout > Duration::zero()) {
    const Time deadline = std::min(from_now(timeout), deadline_);
    system_->engine.wait([this] { return is_ready(); }, deadline);
  }
  // The timer waits for a step, which may be long.
  if (!is_ready() && deadline_ != never && Clock::now() >= deadline_) time_out();
  return is_ready();
}

const std::byte* Reply::answers() {
  wait(forever);
  if (error_) throw unshared(*error_);
  return answers_.data();
}

bool Reply::call_when_ready(std::function<void()> then) {
  const std::lock_guard lock(mutex_);
  if (is_ready()) return false;
  callbacks_.push_back(std::move(then));
  system_->engine.hurry();
  return true;
}

bool Reply::is_watched(const std::shared_ptr<Reply>& reply) { return !reply->is_ready() && reply.use_count() > 1; }

Reply::~Reply() {
  if (timer_ != 0 && !is_ready() && !runtime::forked()) system_->timers.cancel(timer_);
}

bool wait(Reply& reply, Duration timeout) { return reply.wait(timeout); }
const std::byte* answers(Reply& reply) { return reply.answers(); }
std::size_t answer_count(const Reply& reply) { return reply.count(); }
bool call_when_ready(Reply& reply, std::function<void()> then) { return reply.call_when_ready(std::move(then)); }

}  // namespace dc::actor
