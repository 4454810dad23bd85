#include "actor/residency.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "actor/family.hpp"
#include "runtime/storage.hpp"
#include "runtime/threads.hpp"

namespace dc::actor {
namespace {

/// With more than this in the ring, it is faster to recall the loop and copy them all.
constexpr std::size_t most_in_flight = 16;

runtime::DeviceState& device_of(const Site& site) { return detail::Target::of(site.stream).timeline().device(); }

}  // namespace

Residency::Residency(const Site& site, MailStore& store) : site_(site), store_(store) {
  constexpr std::size_t bytes = sizeof(Port);
  if (runtime::DeviceState& device = device_of(site); device.discrete != nullptr) {
    pinned_ = device.discrete->allocate_pinned(bytes);
    mapped_ = reinterpret_cast<Port*>(pinned_.data);
    const runtime::Lock lock = runtime::lock_runtime();
    port_.handle().storage->place_in(device.space, pinned_.memory, {0, bytes});
  } else {
    mapped_ = port_.write().data();
  }
  // Each word starts with the tag of the lap before.
  for (std::uint32_t i = 1; i <= Port::ring_words; ++i) {
    for (Port::Words* ring : {&mapped_->inbound, &mapped_->outbound}) port::Ring(*ring).write(first_position - i, 0);
  }
  keeper_ = runtime::start_thread([this] { keep(); });
}

Residency::~Residency() {
  tell_device(port::recall_bit);
  is_recalled_ = true;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  keeper_.join();
  if (pinned_.data != nullptr && !runtime::exiting()) device_of(site_).discrete->free_pinned(pinned_);
}

void Residency::tell_device(Word flags) const {
  atomic_store(mapped_->host, flags | read_, Order::relaxed, Scope::system);
}

void Residency::begin(Family& family) {
  Control& control = family.runner.control();
  control.port_read = taken_ = written_;
  control.port_written = read_;
  control.recalled = 0;
  family.runner.to_device(family.blueprint.kernels.lease);
  tell_device(0);
  atomic_store(mapped_->has_left, 0, Order::relaxed, Scope::system);
  has_mail_ = true;
  is_recalled_ = false;
  const std::lock_guard lock(mutex_);
  family_ = &family;
  is_running_ = true;
  changed_.notify_all();
}

void Residency::keep() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return is_running_ || is_closing_; });
    if (!is_running_) return;
    lock.unlock();
    try {
      renew_leases();
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    is_running_ = false;
    changed_.notify_all();
  }
}

/// To wait on an event also makes the driver start what is queued, and notices a device that was lost.
void Residency::renew_leases() {
  const Blueprint& blueprint = family_->blueprint;
  std::optional<Event> earlier;
  do {
    detail::launch_each(detail::Target::of(site_.stream), blueprint.kernels.lease, blueprint.arguments.get(), 1, {});
    const std::optional<Event> running = std::exchange(earlier, site_.stream.mark());
    if (running) running->wait();
  } while (!is_recalled_ && !has_left());
  site_.stream.wait();
}

bool Residency::has_left() const {
  return !is_running_ || atomic_load(mapped_->has_left, Order::relaxed, Scope::system) != 0;
}

std::uint32_t Residency::message_words() const { return 1 + (2 * family_->blueprint.slot_words); }

std::size_t Residency::room() const {
  return std::min<std::size_t>(most_in_flight, Port::ring_words / message_words()) -
         ((written_ - taken_) / message_words());
}

void Residency::send(std::uint32_t priority, std::span<const Word> slot) {
  const port::Ring ring(mapped_->inbound);
  ring.write(written_++, priority);
  for (const Word word : slot) ring.write_word(std::exchange(written_, written_ + 2), word);
}

void Residency::poll(const Listener& listener) {
  const port::Ring ring(mapped_->outbound);
  // A busy loop could keep this going for ever.
  for (const std::uint32_t begin = read_; read_ - begin < Port::ring_words;) {
    std::array<std::uint32_t, port::tally_words> words{};
    if (!ring.read(read_, words.data(), words.size())) return;
    const auto tally = std::bit_cast<port::Tally>(words);
    reports_.resize(tally.report_words);
    if (!ring.read_words(read_ + port::tally_words, reports_)) return;
    read_ += port::tally_words + (2 * tally.report_words);
    taken_ = tally.read;
    has_mail_ = tally.has_mail != 0;
    listener(tally, reports_);
    if (!is_recalled_) tell_device(0);
  }
}

void Residency::end(const Listener& listener) {
  is_recalled_ = true;
  tell_device(port::recall_bit);
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_running_; });
  }
  if (failure_) family_ = nullptr, std::rethrow_exception(failure_);
  poll(listener);

  const std::uint32_t step = message_words();
  Family& family = *std::exchange(family_, nullptr);
  family.runner.from_device();
  const port::Ring ring(mapped_->inbound);
  std::vector<Word> slot(family.blueprint.slot_words);
  for (std::uint32_t position = family.runner.control().port_read; position != written_; position += step) {
    std::uint32_t priority = 0;
    ring.read(position, &priority, 1);
    ring.read_words(position + 1, slot);
    store_.push_back(queue_of(family.number, static_cast<Priority>(priority)), slot);
  }
}

}  // namespace dc::actor
