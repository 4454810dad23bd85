#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "actor/runner.hpp"
#include "dotcompute/detail/actor/port.hpp"
#include "runtime/backend.hpp"

namespace dc::actor {

struct Family;

/// The host's side of a resident loop: the port, and a thread that keeps two leases queued, so that one follows the
/// other without a pause and no launch is on an ask's path. One family is resident at a time.
class Residency {
 public:
  Residency(const Site& site, MailStore& store);
  Residency(const Residency&) = delete;
  Residency& operator=(const Residency&) = delete;
  ~Residency();

  [[nodiscard]] const Buffer<Port>& port() const { return port_; }
  /// The one that is resident, or null. Meanwhile the host must leave the queues alone.
  [[nodiscard]] Family* family() const { return family_; }

  void begin(Family& family);

  /// How many more messages it is worth sending through the port, each of which takes the loop a trip over the bus.
  [[nodiscard]] std::size_t room() const;
  void send(std::uint32_t priority, std::span<const Word> slot);

  using Listener = std::function<void(const port::Tally&, std::span<const Word> reports)>;
  void poll(const Listener& listener);
  /// Whether the last tally showed that all mail had been handled.
  [[nodiscard]] bool is_idle() const { return !has_mail_ && taken_ == written_; }
  /// Whether the loop has left by itself, or could not be launched.
  [[nodiscard]] bool has_left() const;

  /// Recalls the loop and waits for it. The messages that it had not taken join their queues.
  void end(const Listener& listener);

 private:
  [[nodiscard]] std::uint32_t message_words() const;
  void tell_device(Word flags) const;
  void keep();
  void renew_leases();

  const Site& site_;
  MailStore& store_;
  Buffer<Port> port_{1};
  runtime::Pinned pinned_;
  Port* mapped_ = nullptr;

  Family* family_ = nullptr;
  std::uint32_t written_ = first_position;  ///< Positions in the inbound ring.
  std::uint32_t taken_ = first_position;
  std::uint32_t read_ = first_position;  ///< In the outbound one.
  bool has_mail_ = false;
  std::vector<Word> reports_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_running_{false};
  std::atomic<bool> is_recalled_{false};
  bool is_closing_ = false;
  std::exception_ptr failure_;
  std::thread keeper_;
};

}  // namespace dc::actor
