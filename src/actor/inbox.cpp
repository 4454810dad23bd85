#include "actor/inbox.hpp"

#include <algorithm>

#include "actor/system.hpp"
#include "runtime/process.hpp"

namespace dc::actor {

InboxState::~InboxState() {
  if (runtime::forked()) return;
  for (const std::string& pattern : patterns_)
    system_->topics.change(Change::unsubscribe, pattern, {nullptr, index_, 0, type_});
  system_->inboxes.forget(index_);
  system_->release_bytes(bytes_.size() - read_bytes_);
}

Address<void> InboxState::address() const { return {index_, system_->family_id(0)}; }

void InboxState::push(const void* message) {
  const std::lock_guard lock(mutex_);
  const auto* first = static_cast<const std::byte*>(message);
  bytes_.insert(bytes_.end(), first, first + type_.size_bytes);
  system_->host_bytes += type_.size_bytes;
  ++size_;
}

bool InboxState::try_receive(std::size_t most, const std::function<void(const std::byte*, std::size_t)>& take) {
  const std::lock_guard lock(mutex_);
  const std::size_t count = std::min<std::size_t>(most, size_);
  if (count == 0) return false;
  take(bytes_.data() + read_bytes_, count);
  size_ -= count;
  read_bytes_ += count * type_.size_bytes;
  system_->release_bytes(count * type_.size_bytes);
  if (2 * read_bytes_ >= bytes_.size()) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(std::exchange(read_bytes_, 0)));
  }
  return true;
}

bool InboxState::receive(std::size_t most, Duration timeout,
                         const std::function<void(const std::byte*, std::size_t)>& take) {
  runtime::throw_if_forked();
  const Time deadline = from_now(timeout);
  for (;;) {
    const bool was_closed = system_->is_closed;
    if (try_receive(most, take)) return true;
    if (was_closed && timeout == forever) system_->throw_closed();
    if (was_closed || timeout <= Duration::zero()) return false;
    if (!system_->engine.wait([&] { return size_ != 0 || system_->is_closed; }, deadline)) return false;
  }
}

bool InboxState::wait_for_mail() const {
  return system_->engine.wait([&] { return size_ != 0 || waits_ended_ || system_->is_closed; }, never) &&
         !waits_ended_ && size_ != 0;
}

void InboxState::end_waits() {
  waits_ended_ = true;
  system_->engine.announce();
}

void InboxState::change_subscription(Change change, std::string_view pattern) {
  const std::lock_guard lock(mutex_);
  system_->topics.change(change, pattern, {nullptr, index_, 0, type_});
  change == Change::subscribe ? void(patterns_.emplace(pattern)) : void(patterns_.erase(std::string(pattern)));
}

std::shared_ptr<InboxState> Inboxes::open(const std::shared_ptr<System>& system, const MessageType& type) {
  const std::lock_guard lock(mutex_);
  while (by_index_.contains(++last_index_)) {
  }
  auto inbox = std::make_shared<InboxState>(system, type, last_index_);
  by_index_.emplace(last_index_, inbox);
  return inbox;
}

std::shared_ptr<InboxState> Inboxes::find(std::uint32_t index) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_index_.find(index);
  return found != by_index_.end() ? found->second.lock() : nullptr;
}

void Inboxes::forget(std::uint32_t index) {
  const std::lock_guard lock(mutex_);
  by_index_.erase(index);
}

std::shared_ptr<InboxState> open_inbox(const std::shared_ptr<System>& system, const MessageType& type) {
  return system->inboxes.open(system, type);
}
Address<void> address_of(const InboxState& inbox) { return inbox.address(); }
std::size_t size_of(const InboxState& inbox) { return inbox.size(); }
bool receive(InboxState& inbox, std::size_t most, Duration timeout,
             const std::function<void(const std::byte*, std::size_t)>& take) {
  return inbox.receive(most, timeout, take);
}
void change_subscription(InboxState& inbox, Change change, std::string_view pattern) {
  inbox.change_subscription(change, pattern);
}

}  // namespace dc::actor
