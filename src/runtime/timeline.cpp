#include "runtime/timeline.hpp"

#include <algorithm>
#include <utility>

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

std::uint32_t Timeline::next_slot(std::span<const Access> accesses) {
  throw_if_unusable();
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(launches_.size()));
    launches_.emplace_back();
  }
  launches_[free_slots_.back()].accesses.assign(accesses.begin(), accesses.end());
  return free_slots_.back();
}

Timeline::Launch& Timeline::issue(std::shared_ptr<const Flow> flow) {
  Launch& launch = launches_[free_slots_.back()];
  in_flight_[end_in_flight_++ % slot_count] = static_cast<std::uint16_t>(free_slots_.back());
  free_slots_.pop_back();
  launch.ticket = ++issued_;
  launch.thread = this_thread_number();
  launch.flow = std::move(flow);
  for (const Access& access : launch.accesses) {
    if (access.storage != nullptr) access.storage->begin_launch(now(), access);
  }
  return launch;
}

Progress Timeline::launch(Request& request, std::span<const Access> accesses, std::shared_ptr<const Flow> flow) {
  request.slot = next_slot(accesses);
  const Progress progress = queue_->launch(request);
  issue(std::move(flow)).image = request.image;
  return progress;
}

Progress Timeline::launch(std::shared_ptr<Replay> replay, std::span<const Memory> memory,
                          std::span<const Access> accesses, std::shared_ptr<const Flow> flow) {
  const Progress progress = replay->start(memory, next_slot(accesses));
  issue(std::move(flow)).replay = std::move(replay);
  return progress;
}

std::unique_ptr<Replay> Timeline::prepare(Batch batch) {
  return device_.backend->replayer()->prepare(*queue_, std::move(batch));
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
  Launch& launch = launches_[slot];
  std::vector<StageFault> faults;
  if (launch.replay) {
    faults = std::exchange(launch.replay, nullptr)->collect(slot);
  } else if (std::optional<Fault> fault = queue_->collect(slot, *launch.image)) {
    faults.push_back({0, std::move(*fault)});
  }
  if (!faults.empty() || any_unseen_faults()) {
    if (!launch.flow) launch.flow = std::make_shared<const Flow>(Flow::of(*launch.image, launch.accesses));
    launch.flow->spread(launch.accesses, faults, [&](const Fault& fault, const abi::KernelImage& image) {
      return report_fault(fault, image, *this, launch.ticket, launch.thread);
    });
  }
  launch.flow = nullptr;
  for (const Access& access : launch.accesses) {
    if (access.storage != nullptr) access.storage->end_launch();
  }
}

}  // namespace dc::runtime
