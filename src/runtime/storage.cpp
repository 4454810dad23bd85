#include "runtime/storage.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>

namespace dc::detail {

using runtime::Access;
using runtime::host_space;
using runtime::Lock;
using runtime::MemorySpace;
using runtime::Point;
using runtime::Range;
using runtime::Timeline;
using runtime::Unlocked;

namespace {

struct ClaimEnded : std::condition_variable {};

bool is_brief(HostAccess access) { return access == HostAccess::copy_out || access == HostAccess::overwrite; }

}  // namespace

/// Keeps other threads off the storage while the lock is dropped.
class Storage::Claim {
 public:
  Claim(Lock& lock, Storage& storage) : storage_(&storage) {
    runtime::immortal<ClaimEnded>().wait(lock, [&] { return !storage.claimed_; });
    storage.claimed_ = true;
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    if (storage_ != nullptr) end(*storage_);
  }

  /// Leaves it to the caller to `end` the claim.
  void keep() { storage_ = nullptr; }

  static void end(Storage& storage) {
    storage.claimed_ = false;
    runtime::immortal<ClaimEnded>().notify_all();
  }

 private:
  Storage* storage_;
};

Storage::Storage(std::byte* base, Range range) : size_bytes_(range.end) { place_in(host_space(), base, range); }

void Storage::place_in(MemorySpace& space, runtime::Memory memory, Range range) {
  replicas_.push_back({.space = &space, .block = {.memory = memory}, .borrowed = true});
  replicas_.back().current.add(range);
}

Storage::Replica* Storage::find_replica(const MemorySpace& space) {
  const auto found = std::ranges::find(replicas_, &space, &Replica::space);
  return found != replicas_.end() ? &*found : nullptr;
}

Storage::Replica& Storage::replica(Lock& lock, MemorySpace& space, const Timeline* user) {
  if (Replica* known = find_replica(space)) return *known;
  runtime::Block block = space.pool.take(lock, size_bytes_, user);
  for (const Point point : std::exchange(block.pending, {})) note_use(point, true);
  return replicas_.emplace_back(Replica{&space, std::move(block)});
}

void Storage::note_use(Point point, bool writes) {
  auto use = std::ranges::find(uses_, point.timeline, &Use::timeline);
  if (use == uses_.end()) use = uses_.insert(use, {point.timeline, 0, 0});
  use->any = std::max(use->any, point.ticket);
  if (writes) use->write = std::max(use->write, point.ticket);
}

bool Storage::try_order(Lock& lock, Timeline* user, bool writes) {
  for (const Use& use : uses_) {
    const Point point{use.timeline, writes ? use.any : use.write};
    if (use.timeline == user || point.reached()) continue;
    if (user == nullptr || &user->device() != &use.timeline->device()) {
      point.timeline->finish(lock, point.ticket);
      return false;
    }
    user->wait_for(point);
  }
  return true;
}

void Storage::order(Lock& lock, Timeline* user, bool writes) {
  while (!try_order(lock, user, writes)) {
  }
}

void Storage::download(Lock& lock, Range range) {
  for (Replica& source : replicas_) {
    if (source.space == &host_space()) continue;
    for (const Range part : source.current.within(range)) {
      Replica& host = replica(lock, host_space(), nullptr);
      for (const Range gap : host.current.gaps(part)) {
        order(lock, nullptr, true);
        host.block.zeroed = false;
        {
          const Unlocked unlocked(lock);
          source.space->staging->download(host.address(gap), source.part(gap));
        }
        host.current.add(gap);
      }
    }
  }
}

void Storage::upload(Lock& lock, Replica& target, Range range) {
  const Replica* host = find_replica(host_space());
  if (host == nullptr) return;
  for (const Range part : host->current.within(range)) {
    order(lock, nullptr, true);
    {
      const Unlocked unlocked(lock);
      target.space->staging->upload(target.part(part), host->address(part));
    }
    target.current.add(part);
  }
}

void Storage::make_current(Lock& lock, Replica& target, Range range, Timeline* user) {
  for (const Range gap : target.current.gaps(range)) {
    download(lock, gap);
    if (target.space != &host_space()) upload(lock, target, gap);
  }
  for (const Range gap : target.current.gaps(range)) {
    if (!target.block.zeroed && contents_ == Contents::zeros) {
      order(lock, user, true);
      if (user != nullptr) {
        note_use(user->zero(target.part(gap)), true);
      } else {
        const Unlocked unlocked(lock);
        std::memset(target.address(gap), 0, gap.size());
      }
    }
    target.current.add(gap);
  }
  target.block.zeroed = false;
}

void Storage::invalidate(Range range, const MemorySpace* space) {
  for (Replica& other : replicas_) {
    if (other.space != space) other.current.remove(range);
  }
}

runtime::Memory Storage::prepare(Lock& lock, Timeline& timeline, const Access& access) {
  MemorySpace& space = timeline.device().space;
  const Replica* known = find_replica(space);
  if (!claimed_ && known != nullptr && known->current.contains(access.range)) {
    return try_order(lock, &timeline, access.written) ? known->block.memory : nullptr;
  }
  const Claim claim(lock, *this);
  if (!conflicts_with_view(access)) make_current(lock, replica(lock, space, &timeline), access.range, &timeline);
  return nullptr;
}

bool Storage::conflicts_with_view(const Access& access) const {
  return std::ranges::any_of(views_, [&](const OpenView& view) {
    return view.range.overlaps(access.range) && (access.written || view.access == HostAccess::write);
  });
}

void Storage::begin_launch(Point point, const Access& access) {
  ++owners_;
  note_use(point, access.written);
  if (access.written) invalidate(access.range, &point.timeline->device().space);
}

void Storage::end_launch() {
  if (--owners_ == 0) delete this;
}

std::byte* Storage::open(Lock& lock, Range range, HostAccess access) {
  const bool writes = access == HostAccess::write || access == HostAccess::overwrite;
  if (writes && loan) {
    throw Error(ErrorKind::invalid_argument,
                "this buffer borrows its memory, so it is read-only; copy it into a new buffer to change it");
  }
  Claim claim(lock, *this);
  order(lock, nullptr, writes);
  if (access != HostAccess::overwrite) taints.throw_unseen(range);

  Replica& host = replica(lock, host_space(), nullptr);
  if (access == HostAccess::overwrite) {
    taints.clear(range);
    host.current.add(range);
  }
  make_current(lock, host, range, nullptr);
  if (writes) invalidate(range, &host_space());

  if (is_brief(access)) {
    claim.keep();
  } else {
    views_.push_back({range, access});
  }
  return host.address(range);
}

void Storage::close(Range range, HostAccess access) noexcept {
  if (is_brief(access)) {
    Claim::end(*this);
  } else {
    views_.erase(std::ranges::find(views_, OpenView{range, access}));
  }
}

bool Storage::forget(Lock& lock, Range range) {
  const Claim claim(lock, *this);
  if (loan || conflicts_with_view({.range = range, .written = true})) return false;
  contents_ = Contents::zeros;
  invalidate(range, nullptr);
  taints.clear(range);
  return true;
}

std::shared_ptr<const void> Storage::end_loan(Lock& lock) noexcept {
  // Another device has only a copy.
  for (const Use& use : std::vector(uses_)) {
    if (&use.timeline->device().space == &host_space()) use.timeline->finish(lock, use.any);
  }
  return loan ? std::move(loan->owner) : nullptr;
}

void Storage::abandon() noexcept {
  for (Replica& replica : replicas_) {
    if (replica.borrowed) continue;
    for (const Use& use : uses_) {
      const Point point{use.timeline, use.any};
      if (&use.timeline->device().space == replica.space && !point.reached()) replica.block.pending.push_back(point);
    }
    replica.space->pool.give_back(std::move(replica.block));
  }
  replicas_.clear();
  end_launch();
}

}  // namespace dc::detail
