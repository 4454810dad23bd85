// The members of `dc::Device`, `dc::Stream` and `dc::Event`.
#include "dotcompute/device.hpp"

#include <dlfcn.h>

#include "runtime/device_state.hpp"
#include "runtime/faults.hpp"
#include "runtime/recorder.hpp"

namespace dc {

using runtime::Lock;
using runtime::lock_runtime;
using runtime::Timeline;

namespace detail {

struct EventState {
  runtime::Point point;
  std::unique_ptr<runtime::Marker> marker;
  std::atomic<std::size_t> count{1};
};

void retain(EventState* event) noexcept { ++event->count; }

void release(EventState* event) noexcept {
  // A marker's destructor calls its driver.
  if (--event->count == 0 && !runtime::forked() && !runtime::exiting()) delete event;
}

Timeline& Target::resolve() {
  runtime::DeviceState& device = runtime::open_device(device_id);
  const Lock lock = lock_runtime();
  resolved.store(&device.timelines.front(), std::memory_order_release);
  return device.timelines.front();
}

runtime::Recorder& Target::recorder() const {
  if (open_recorder == nullptr || open_recorder != runtime::thread_recorder) {
    throw Error(ErrorKind::invalid_argument,
                "this stream is for recording a graph, so it takes work only from the function that it was given to, "
                "on that thread");
  }
  return *open_recorder;
}

void Target::expect_live(std::string_view what) const {
  if (!is_for_recording) return;
  throw Error(
      ErrorKind::invalid_argument,
      "cannot " + std::string(what) +
          " on a stream that records a graph, since nothing runs until graph.run(); the buffers order its steps");
}

void retain(Target* target) noexcept { ++target->count; }

void release(Target* target) noexcept {
  if (--target->count != 0) return;
  if (Timeline* timeline = target->resolved; target->owns_timeline && !runtime::forked()) {
    const Lock lock = lock_runtime();
    timeline->device().spare_timelines.push_back(timeline);
  }
  delete target;
}

}  // namespace detail

namespace {

bool is_global(const void* object) {
  Dl_info module;
  return dladdr(object, &module) != 0;
}

/// Throws the calling thread's oldest unseen fault on a timeline that `matches`.
template <class Matches>
void throw_own_fault(Matches matches) {
  if (!runtime::any_unseen_faults()) return;
  runtime::throw_unseen_fault([&](const runtime::PendingFault& fault) {
    return fault.thread == runtime::this_thread_number() && matches(*fault.timeline);
  });
}

runtime::Marker& usable_marker(const detail::EventState& event) {
  runtime::throw_if_forked();
  runtime::throw_if_driver_is_gone(event.point.timeline->device_info());
  return *event.marker;
}

}  // namespace

bool Event::done() const {
  if (!usable_marker(*state_).done()) return false;
  const Lock lock = lock_runtime();
  state_->point.timeline->retire(state_->point.ticket);
  return true;
}

void Event::wait() const {
  usable_marker(*state_).wait();
  const Lock lock = lock_runtime();
  state_->point.timeline->retire(state_->point.ticket);
}

double Event::seconds_since(const Event& start) const {
  const DeviceInfo& from = start.state_->point.timeline->device_info();
  const DeviceInfo& to = state_->point.timeline->device_info();
  if (&from != &to) {
    throw Error(ErrorKind::invalid_argument,
                "an event on " + to.id + " cannot be timed from one on " + from.id + "; mark both on one device");
  }
  start.wait();
  wait();
  return state_->marker->seconds_since(*start.state_->marker);
}

Event Stream::mark() const {
  target_->expect_live("mark an event");
  Timeline& timeline = target_->timeline();
  const Lock lock = lock_runtime();
  return Event(new detail::EventState{timeline.now(), timeline.mark(runtime::Timing::on)});
}

void Stream::wait(const Event& event) const {
  target_->expect_live("wait");
  Timeline& timeline = target_->timeline();
  const runtime::Point point = event.state_->point;
  if (&point.timeline->device() != &timeline.device()) {
    event.wait();
  } else if (point.timeline != &timeline) {
    const Lock lock = lock_runtime();
    timeline.wait_for(point, event.state_->marker.get());
  }
}

void Stream::wait() const {
  target_->expect_live("wait");
  Timeline& timeline = target_->timeline();
  Lock lock = lock_runtime();
  timeline.finish(lock);
  throw_own_fault([&](const Timeline& other) { return &other == &timeline; });
}

Device::Device(std::string_view id) : Stream(new detail::Target{.device_id = std::string(id)}) {
  if (!is_global(this)) target().resolve();
}

Device Device::open() { return Device(""); }

Device Device::open(std::string_view id) { return Device(id); }

const DeviceInfo& Device::info() const { return target().timeline().device_info(); }

Stream Device::create_stream() const {
  runtime::DeviceState& device = target().timeline().device();
  const Lock lock = lock_runtime();
  runtime::throw_if_driver_is_gone(device.info());
  if (device.spare_timelines.empty()) device.spare_timelines.push_back(&device.timelines.emplace_back(device));
  Timeline* timeline = device.spare_timelines.back();
  device.spare_timelines.pop_back();
  return Stream(new detail::Target{.resolved = timeline, .owns_timeline = true});
}

void Device::wait() const {
  runtime::DeviceState& device = target().timeline().device();
  Lock lock = lock_runtime();
  device.finish(lock);
  throw_own_fault([&](const Timeline& timeline) { return &timeline.device() == &device; });
}

PoolStats Device::pool_stats() const {
  const runtime::Pool& pool = target().timeline().device().space.pool;
  const Lock lock = lock_runtime();
  return pool.stats();
}

void Device::trim_pool() const {
  runtime::Pool& pool = target().timeline().device().space.pool;
  Lock lock = lock_runtime();
  pool.trim(lock);
}

}  // namespace dc
