#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/actor/dead_letter.hpp"
#include "dotcompute/detail/attempt.hpp"

namespace dc::actor {

/// Why a message is dead. Most are never read, so the words are put together only when one is.
struct Reason {
  std::string_view text{};  ///< A literal, or else in `own_text`.
  std::shared_ptr<const std::string> own_text{};
  const abi::Site* site = nullptr;  ///< Of a handler's fault, instead.
  detail::Caught caught{};

  static Reason of(std::string text);
  static Reason of(const abi::KernelImage& image, const detail::Caught& caught);
};

struct Letter {
  std::string_view family;
  std::uint32_t actor;
  MessageType type;
  std::string bytes;
  Reason reason;
  std::chrono::system_clock::time_point time;

  [[nodiscard]] DeadLetter open() const;
};

/// Keeps the newest. Any thread may use it.
class Letters {
 public:
  explicit Letters(std::size_t most) : most_(most) {}

  void add(Letter letter);

  enum class Then : std::uint8_t { keep, remove };
  [[nodiscard]] std::vector<DeadLetter> read(Then then);
  [[nodiscard]] std::uint64_t count() const;

 private:
  std::size_t most_;
  mutable std::mutex mutex_;
  std::deque<Letter> letters_;
  std::uint64_t count_ = 0;
};

}  // namespace dc::actor
