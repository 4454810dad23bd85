// What the templates call. A forked child has none of a feed's threads, so there each call throws.
#include <utility>

#include "dotcompute/detail/feed/host.hpp"
#include "dotcompute/error.hpp"
#include "feed/state.hpp"
#include "runtime/process.hpp"

namespace dc::feed {

namespace {

State& usable(State& feed) {
  runtime::throw_if_forked();
  return feed;
}

}  // namespace

Owner::Owner(std::size_t value_bytes, FeedOptions options, TimeOf time_of)
    : state_(State::start(value_bytes, std::move(options), std::move(time_of))) {}

Owner& Owner::operator=(Owner other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

Owner::~Owner() {
  if (state_ && !runtime::forked()) state_->abandon();
}

const std::shared_ptr<State>& Owner::state() const {
  if (!state_) throw Error(ErrorKind::invalid_argument, "this feed has been moved from");
  return state_;
}

void push(State& feed, std::span<const std::byte> values) { usable(feed).push(values); }
void flush(State& feed) { usable(feed).flush(); }
void close(State& feed) { usable(feed).close(); }
FeedStats stats(State& feed) { return usable(feed).stats(); }
std::uint64_t subscribe(State& feed, Subscriber subscriber) { return usable(feed).subscribe(std::move(subscriber)); }
void unsubscribe(State& feed, std::uint64_t id) { usable(feed).unsubscribe(id); }
void connect(State& feed, std::shared_ptr<actor::InboxState> inbox) { usable(feed).connect(std::move(inbox)); }

}  // namespace dc::feed
