#include "feed/pump.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "actor/inbox.hpp"
#include "runtime/threads.hpp"

namespace dc::feed {

Pump::Pump(std::shared_ptr<actor::InboxState> inbox, std::function<void(Bytes)> push)
    : inbox_(std::move(inbox)), push_(std::move(push)), thread_(runtime::start_thread([this] {
        while (inbox_->wait_for_mail()) drain();
      })) {}

void Pump::drain() {
  // What waits for room in the feed should stay in the inbox, where the system's memory cap sees it.
  constexpr std::size_t most_at_once = 4096;
  const std::lock_guard lock(moving_);
  std::vector<std::byte> values;
  for (std::size_t left = inbox_ ? inbox_->size() : 0; left != 0;) {
    // A push can wait, which it must not do under the inbox's lock.
    inbox_->receive(std::min(left, most_at_once), {}, [&](const std::byte* bytes, std::size_t count) {
      values.assign(bytes, bytes + (count * inbox_->type().size_bytes));
      left -= count;
    });
    push_(values);
  }
}

void Pump::stop() {
  if (!thread_.joinable()) return;
  inbox_->end_waits();
  thread_.join();
  drain();
  const std::lock_guard lock(moving_);
  inbox_.reset();
}

}  // namespace dc::feed
