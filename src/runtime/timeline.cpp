#include "runtime/timeline.hpp"

#include <algorithm>

#include "runtime/device_state.hpp"
#include "runtime/environment.hpp"
#include "runtime/faults.hpp"
#include "runtime/storage.hpp"

namespace dc::runtime {

Timeline::Timeline(DeviceState& device) : device_(device), queue_(device.backend->create_queue()) {}

const DeviceInfo& Timeline::device_info() const { return device_.info(); }

void Timeline::throw_if_unusable() const {
  if (failure_) std::rethrow_exception(failure_);
  throw_if_driver_is_gone(device_info());
}

Progress Timeline::launch(Request& request, std::span<const Access> accesses) {
  throw_if_unusable();
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(launches_.size()));
    launches_.emplace_back();
  }
  request.slot = free_slots_.back();
  Launch& launch = launches_[request.slot];
  launch.accesses.assign(accesses.begin(), accesses.end());

  const Progress progress = queue_->launch(request);

  free_slots_.pop_back();
  in_flight_[end_in_flight_++ % slot_count] = static_cast<std::uint16_t>(request.slot);
  launch.ticket = ++issued_;
  launch.thread = this_thread_number();
  launch.image = request.image;
  for (const Access& access : accesses) {
    if (access.storage != nullptr) access.storage->begin_launch(now(), access);
  }
  return progress;
}

void Timeline::settle(Lock& lock, Progress progress) {
  if (progress == Progress::done) {
    retire(issued_);
  } else if (progress == Progress::deferred || environment().sync) {
    finish(lock);
  }
}

Point Timeline::zero(MemoryRange target) {
  throw_if_unusable();
  const Progress progress = queue_->zero(target);
  ++issued_;
  if (progress == Progress::done) retire(issued_);
  return now();
}

std::unique_ptr<Marker> Timeline::mark(Timing timing) {
  throw_if_unusable();
  return queue_->mark(timing);
}

void Timeline::wait_for(Point point, Marker* marker) {
  const auto covers = [&](const Dependency& dependency) {
    return dependency.other.timeline == point.timeline && dependency.other.ticket >= point.ticket;
  };
  if (point.reached() || std::any_of(dependencies_.rbegin(), dependencies_.rend(), covers)) return;
  throw_if_unusable();
  if (marker != nullptr) {
    queue_->wait_for(*marker);
  } else {
    // Marking every launch in case another stream needs it would slow them all, so this waits for a later point.
    point = point.timeline->now();
    queue_->wait_for(*point.timeline->mark(Timing::off));
  }
  dependencies_.push_back({++issued_, point});
}

void Timeline::finish(Lock& lock, std::uint64_t ticket) {
  if (ticket <= retired_) return;
  throw_if_unusable();
  const std::uint64_t issued = issued_;
  try {
    const Unlocked unlocked(lock);
    queue_->finish();
  } catch (const Error&) {
    failure_ = std::current_exception();
    throw;
  }
  retire(issued);
}

void Timeline::retire(std::uint64_t ticket) {
  // Faults flow along dependencies, so those come first. They may call back here, for an earlier ticket.
  while (!dependencies_.empty() && dependencies_.front().ticket <= ticket) {
    const Point other = dependencies_.front().other;
    dependencies_.pop_front();
    other.timeline->retire(other.ticket);
  }
  while (first_in_flight_ != end_in_flight_) {
    const std::uint32_t slot = in_flight_[first_in_flight_ % slot_count];
    if (launches_[slot].ticket > ticket) break;
    collect(slot);
    ++first_in_flight_;
    free_slots_.push_back(slot);
  }
  retired_ = std::max(retired_, ticket);
}

void Timeline::collect(std::uint32_t slot) {
  const Launch& launch = launches_[slot];
  const std::optional<Fault> fault = queue_->collect(slot, *launch.image);
  if (fault || any_unseen_faults()) {
    std::vector<SharedFault> faults;
    for (const Access& access : launch.accesses) {
      if (access.read) access.storage->taints.gather(access.range, faults);
    }
    if (fault) faults.push_back(report_fault(*fault, *launch.image, *this, launch.ticket, launch.thread));
    for (const Access& access : launch.accesses) {
      if (!access.written) continue;
      for (const SharedFault& source : faults) access.storage->taints.add(source, access.range);
    }
  }
  for (const Access& access : launch.accesses) {
    if (access.storage != nullptr) access.storage->end_launch();
  }
}

}  // namespace dc::runtime
