#include "actor/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "actor/deadlocks.hpp"
#include "runtime/process.hpp"

namespace dc::actor {
namespace {

using namespace std::chrono_literals;

/// Reports that fill this much are better read than given more room.
constexpr std::uint32_t ample_report_words = 1U << 20U;
/// A drain stops holding back a flood of new mail when the old has not fallen for this long.
constexpr Duration drain_patience = 100ms;
constexpr Duration busy_deadlock_interval = 10ms;
constexpr Duration idle_before_shrinking = 1s;

std::uint32_t next_tag() {
  static std::atomic<std::uint32_t> count{0};
  return (count++ % 0xffff + 1) << 16U;
}

std::size_t default_cap_bytes(const DeviceInfo& device) {
  constexpr std::size_t gibibyte = std::size_t{1} << 30U;
  if (device.kind == DeviceKind::simulator) return gibibyte / 4;
  const std::size_t usual = std::min(gibibyte, device.memory_bytes / 4);
  return std::min(device.kind == DeviceKind::gpu ? std::max(usual, device.memory_bytes / 8) : usual,
                  device.limits.buffer_bytes);
}

}  // namespace

System::System(Device device, const SystemOptions& options)
    : letters(options.dead_letters), device_(std::move(device)), options_(options), tag_(next_tag()) {}

void System::open_device() {
  const DeviceInfo& device = device_.info();
  const bool is_resident =
      options_.resident.value_or(device.capabilities.resident_kernels && device.kind == DeviceKind::gpu);
  if (is_resident && !device.capabilities.resident_kernels) {
    throw Error(ErrorKind::unsupported,
                fmt::format("{} cannot keep a kernel resident; leave SystemOptions::resident unset", device.id),
                {.device = device.id});
  }
  cap_bytes_ = options_.memory_cap_bytes != 0 ? options_.memory_cap_bytes : default_cap_bytes(device);
  site_.emplace(Site{device_.create_stream(), device, is_resident});
  store_.emplace(device, cap_bytes_, [this] {
    for (Family& family : families) family.rebind();
  });
  listener_ = [this](const port::Tally& tally, std::span<const Word> reports) {
    count(*residency_->family(), tally.handled, tally.sent);
    read_reports(*residency_->family(), reports);
  };
  if (is_resident) residency_.emplace(*site_, *store_);
  engine.start();
  is_open_ = true;
}

Family& System::spawn(std::size_t count, FamilyOptions options, SupervisorNode* supervisor, Blueprint blueprint,
                      std::span<const std::byte> states) {
  if (!is_open_) open_device();
  if (residency_) blueprint.arguments->port = residency_->port();
  const auto number = static_cast<std::uint32_t>(families.size() + 1);
  Family& family =
      families.emplace_back(*this, number, count, std::move(options), supervisor, std::move(blueprint), states);
  try {
    store_->set_family(number, family.blueprint.slot_words, static_cast<std::uint32_t>(count));
    family.runner.take_turn_alone();  // It has no mail, but what the device cannot run is refused here and now.
  } catch (...) {
    families.pop_back();
    throw;
  }
  if (supervisor != nullptr) supervisor->families.push_back(&family);
  return family;
}

System::Between::Between(System& system) : engine_(system.engine) {
  if (system.is_shut_down) system.throw_closed();
  try {
    system.end_residency();
  } catch (const Error& error) {
    system.close(error);
    throw;
  }
}

Time System::step() {
  if (!is_open_ || is_shut_down) return never;
  try {
    step_time_ = Clock::now();
    const std::uint64_t drain = drains_asked_;
    timers.fire(step_time_);
    const bool is_busy = advance(drain);
    weigh_mail();
    if (has_news.load(std::memory_order_relaxed) || wants_room) {
      has_news.store(false, std::memory_order_relaxed);
      wants_room.exchange(false);
      engine.announce();
    }
    if (is_busy) return step_time_;
    return std::min({timers.next(), shrink_time_, may_be_deadlocked_ ? next_deadlock_search_ : never});
  } catch (const Error& error) {
    close(error);
  } catch (const std::exception& error) {
    close({ErrorKind::out_of_memory, fmt::format("the actor system cannot go on: {}", error.what())});
  }
  return never;
}

/// Returns whether another step should follow at once.
bool System::advance(std::uint64_t drain) {
  if (residency_ && residency_->family() != nullptr && tend_resident(drain)) return true;
  const bool has_held_back = see_to_queues(drain);
  const bool has_run = take_turns();
  if (residency_ && residency_->family() != nullptr) return true;

  const auto has_work = [&](Family& family) {
    return is_runnable(family) || family.has_posts || family.needs_settling();
  };
  if (may_be_deadlocked_) look_for_deadlocks(std::ranges::any_of(families, has_work));
  if (has_run && store_->is_large()) shrink_time_ = step_time_ + idle_before_shrinking;
  if (!overflowed_.empty() || std::ranges::any_of(families, has_work)) return true;
  note_rest(drain);
  if (shrink_time_ <= step_time_) store_->shrink(), shrink_time_ = never;
  return has_held_back;
}

/// Returns false once the resident family has been recalled.
bool System::tend_resident(std::uint64_t drain) {
  Family& resident = *residency_->family();
  residency_->poll(listener_);
  const auto needs_queues = [&](const Family& family) {
    return family.needs_settling() || (&family != &resident && family.mailbox.has_staged());
  };
  if (residency_->has_left() || !overflowed_.empty() || !timer_storms_.empty() || may_be_deadlocked_ ||
      std::ranges::any_of(families, needs_queues) ||
      (resident.mailbox.has_staged() && !resident.mailbox.take(for_port_, residency_->room()))) {
    end_residency();
    return false;
  }
  resident.has_posts = false;
  for (std::uint32_t priority = 0; priority < priority_count; ++priority) {
    const std::size_t words = resident.blueprint.slot_words;
    for (std::span<const Word> slots = for_port_[priority]; !slots.empty(); slots = slots.subspan(words))
      residency_->send(priority, slots.first(words));
    for_port_[priority].clear();
  }
  for (Family& family : families) family.admitted_for = drain;
  if (residency_->is_idle()) note_rest(drain);
  return true;
}

void System::end_residency() {
  if (!residency_ || residency_->family() == nullptr) return;
  Family& family = *residency_->family();
  residency_->end(listener_);
  finish_turn(family);
}

/// Returns whether it held back any of the host's mail.
bool System::see_to_queues(std::uint64_t drain) {
  bool has_held_back = false;
  for (Family& family : families) {
    if (family.mailbox.has_staged()) holds_back(family, drain) ? void(has_held_back = true) : family.admit();
    family.admitted_for = drain;
    if (family.needs_settling()) family.settle();
  }
  store_->unseal_if_over([this](std::uint32_t number) { return !families[number - 1].is_paused; });
  if (!overflowed_.empty()) has_unseen_overflow_ = has_news = true;
  for (const auto& [full, source] : std::exchange(overflowed_, {})) store_->seal_for_storm(full, source);
  for (const std::uint32_t queue : std::exchange(timer_storms_, {})) {
    store_->seal(queue);
    families[(queue / priority_count) - 1].refuses_timers = false;
  }
  return has_held_back;
}

/// A sender that is faster than the handlers would keep the system from ever coming to rest, and a drain from ending.
bool System::holds_back(Family& family, std::uint64_t drain) {
  if (drain == drains_done_ || drainers_ == 0 || family.has_posts) return false;
  if (family.admitted_for != drain) return family.mailbox.was_full = false;
  if (!family.mailbox.was_full) return false;
  std::uint64_t backlog = 0;
  for (const Family& each : families) backlog += store_->backlog(each.number);
  if (backlog < least_backlog_) least_backlog_ = backlog, backlog_fell_ = step_time_;
  if (step_time_ - backlog_fell_ < drain_patience) return true;
  least_backlog_ = UINT64_MAX;  // The old mail may be waiting for the new.
  return false;
}

bool System::is_runnable(Family& family) {
  return !is_paused && !family.is_paused && !family.is_stopped && store_->backlog(family.number) != 0;
}

Family* System::next_runnable() {
  for (std::size_t tried = 0; tried < families.size(); ++tried) {
    if (++next_family_ >= families.size()) next_family_ = 0;
    if (is_runnable(families[next_family_])) return &families[next_family_];
  }
  return nullptr;
}

/// Returns whether a family had mail.
bool System::take_turns() {
  Family* family = next_runnable();
  if (family == nullptr) return false;
  const auto is_rival = [&](Family& other) { return &other != family && is_runnable(other); };
  if (residency_ && !may_be_deadlocked_ && family->runner.is_light() && std::ranges::none_of(families, is_rival)) {
    residency_->begin(*family);
    return true;
  }
  // Short turns that leave the host nothing to do follow each other directly.
  for (double spent = family->runner.take_turn(); spent < 1; spent += family->runner.take_turn()) {
    Family* const next =
        (*store_)[report_queue].tail == 0 && family->runner.control().blocked == 0 ? next_runnable() : nullptr;
    if (next == nullptr) break;
    family = next;
  }
  finish_turn(*family);
  return true;
}

void System::finish_turn(Family& family) {
  for (Family& each : families)
    count(each, each.runner.control().handled, sent_by_handlers(store_->queues_of(each.number)));
  Queue& reports = (*store_)[report_queue];
  bool has_reported = false;
  store_->open<HostAccess::read>(reports, 0, std::exchange(reports.tail, 0),
                                 [&](std::span<const Word> words) { has_reported = read_reports(family, words); });

  const std::uint32_t blocked = std::exchange(family.runner.control().blocked, 0);
  if (blocked == 0 || family.is_stopped) return;
  const std::uint32_t queue = blocked - 1;
  const bool was_emptied = queue == report_queue && has_reported;
  if (blocked != blocked_by_pool) {
    if ((was_emptied && store_->capacity(queue) >= ample_report_words) || store_->grow(queue) || was_emptied) return;
    (*store_)[queue].is_fixed = true;
  }
  // A lone worker fails the handlers that really have no room, and only those.
  family.settle();
  family.runner.take_turn_alone();
  if (blocked != blocked_by_pool) (*store_)[queue].is_fixed = store_->is_sealed(queue);
  finish_turn(family);
}

void System::look_for_deadlocks(bool is_busy) {
  const bool has_holds = std::ranges::any_of(families, [](Family& family) { return !family.holds.all().empty(); });
  if (has_holds && step_time_ < next_deadlock_search_ + (is_busy ? busy_deadlock_interval : 0ms)) return;
  may_be_deadlocked_ = false;
  if (!has_holds) return;
  const Time start = Clock::now();
  break_deadlocks(families);
  // However much mail is held, looking through it takes a tenth of the time at most.
  const Time end = Clock::now();
  next_deadlock_search_ = end + (10 * (end - start));
}

void System::note_rest(std::uint64_t drain) {
  const auto will_retry = [](const Family& family) { return family.backoffs != 0 && !family.is_stopped; };
  if (drain == drains_done_ || may_be_deadlocked_ || std::ranges::any_of(families, will_retry)) return;
  const auto is_stuck = [&](const Family& family) {
    return (is_paused || family.is_paused) && family.mailbox.queued() != 0;
  };
  const auto stuck = std::ranges::find_if(families, is_stuck);
  paused_with_mail_ = stuck != families.end() ? &*stuck : nullptr;
  least_backlog_ = UINT64_MAX;
  drains_done_ = drain;
  has_news = true;
}

void System::weigh_mail() {
  std::size_t bytes = 0;
  for (const Family& family : families)
    bytes += (family.mailbox.queued() * family.blueprint.slot_words * sizeof(Word)) + family.holds.overhead_bytes();
  mail_bytes_.store(bytes, std::memory_order_relaxed);
  const bool crowded = bytes + host_bytes > cap_bytes_ / 2;
  if (crowded != is_crowded.load(std::memory_order_relaxed)) is_crowded = crowded;
}

void System::release_bytes(std::size_t bytes) {
  host_bytes -= bytes;
  if (is_crowded) engine.signal();
}

bool System::drain(Duration timeout) {
  runtime::throw_if_forked();
  const Time deadline = from_now(timeout);
  // A callback that ends meanwhile may have sent more.
  for (std::uint64_t ended = UINT64_MAX; ended != callbacks.ended();) {
    ended = callbacks.ended();
    const std::uint64_t drain = ++drains_asked_;
    if (!is_open_) return true;
    engine.signal();
    const auto is_over = [&] { return drains_done_ >= drain || has_unseen_overflow_ || is_closed; };
    ++drainers_;
    const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> leave(&drainers_,
                                                                               [](auto* count) { --*count; });
    if (!engine.wait(is_over, deadline)) return false;
    if (has_unseen_overflow_.exchange(false)) {
      throw Error(ErrorKind::out_of_memory,
                  fmt::format("the actors' mail has reached the system's memory cap of {} bytes, so what did not fit "
                              "became dead letters; look for handlers that send more than they receive, or raise "
                              "SystemOptions::memory_cap_bytes",
                              cap_bytes_.load()),
                  {.device = site_->device.id});
    }
    if (const std::lock_guard lock(errors_); is_closed && closed_by_->kind() != ErrorKind::stopped)
      throw unshared(*closed_by_);
    if (const Family* family = paused_with_mail_; family != nullptr && !is_closed) {
      throw Error(ErrorKind::conflict,
                  fmt::format("cannot drain: '{}' is paused with {} messages queued; resume it first",
                              family->options.name, family->mailbox.queued()));
    }
    if (!callbacks.wait(deadline)) return false;
  }
  return true;
}

std::vector<StopReport> System::stop(std::span<Family* const> stopping) {
  std::vector<StopReport> reports;
  for (Family* family : stopping) family->stop("has been stopped");
  for (Family* family : stopping) {
    const std::uint64_t queued = family->mailbox.queued();
    family->admit();
    family->settle();
    reports.push_back({family->options.name, queued - family->mailbox.queued(), family->unreturned_blocks()});
  }
  return reports;
}

void System::refuse_more(const Error& why) {
  const std::lock_guard lock(errors_);
  if (!closed_by_) closed_by_ = why;
  is_closed = true;
}

void System::close(const Error& why) {
  refuse_more(why);
  is_shut_down = true;
  residency_.reset();
  timers.clear();
  for (Family& family : families) {
    family.mailbox.close(why);
    family.mailbox.abandon();
  }
  engine.announce();
}

void System::halt(const Error& why) {
  engine.halt();
  const Engine::Between between(engine);
  try {
    if (!runtime::exiting()) end_residency();  // What it has handled is counted, and answered.
  } catch (const Error& error) {
    close(error);
  }
  close(why);
}

void System::shut_down() {
  halt({ErrorKind::stopped, "the actor system has been destroyed"});
  callbacks.close();
  const Engine::Between between(engine);
  for (Family& family : families) family.release();
  for (SupervisorNode& supervisor : supervisors) supervisor.options.decide = nullptr;
  store_.reset();
}

void System::throw_closed() const {
  const std::lock_guard lock(errors_);
  throw unshared(*closed_by_);
}

void System::throw_if_closed() const {
  runtime::throw_if_forked();
  if (is_closed) throw_closed();
}

}  // namespace dc::actor
