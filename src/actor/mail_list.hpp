#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "dotcompute/detail/actor/layout.hpp"

namespace dc::actor {

/// A message that is out of its queue. It does not own its slot.
struct Mail {
  Priority priority;
  std::span<const Word> slot;
  std::uint64_t arrival = 0;  ///< It rises with each that a family holds.

  [[nodiscard]] Header header() const { return {slot.front()}; }
};

/// Copies of one family's messages, in order. A change ends the life of each `Mail` that it has given.
class MailList {
 public:
  [[nodiscard]] bool empty() const { return first_ == words_.size(); }
  [[nodiscard]] std::size_t size() const { return (words_.size() - first_) / stride_; }

  Mail operator[](std::size_t index) const {
    const std::span<const Word> record = std::span(words_).subspan(first_ + (index * stride_), stride_);
    return {static_cast<Priority>(record[0] % priority_count), record.subspan(1), record[0] / priority_count};
  }

  void push_back(Mail mail) {
    if (first_ > words_.size() / 2 && words_.size() + stride_ > words_.capacity())
      erase_words(0, std::exchange(first_, 0));
    stride_ = 1 + mail.slot.size();
    words_.push_back((mail.arrival * priority_count) + static_cast<Word>(mail.priority));
    words_.insert(words_.end(), mail.slot.begin(), mail.slot.end());
  }

  void pop_front() { first_ += stride_; }
  void erase(std::size_t index) { erase_words(first_ + (index * stride_), stride_); }
  template <class Test>
  void erase_if(const Test& test) {
    MailList kept;
    for (; !empty(); pop_front()) {
      if (!test((*this)[0])) kept.push_back((*this)[0]);
    }
    *this = std::move(kept);
  }
  void clear() { words_.clear(), first_ = 0; }

  /// Moves all of `older` to the front. That is quick if as many have just been popped.
  void take_in_front(MailList& older) {
    const std::span<const Word> words = std::span(older.words_).subspan(older.first_);
    if (words.empty()) return;
    if (first_ < words.size())
      words_.insert(words_.begin(), words.size() - std::exchange(first_, words.size()), Word{});
    first_ -= words.size();
    std::ranges::copy(words, &words_[first_]);
    stride_ = older.stride_;
    older.clear();
  }

 private:
  void erase_words(std::size_t first, std::size_t count) {
    const auto begin = words_.begin() + static_cast<std::ptrdiff_t>(first);
    words_.erase(begin, begin + static_cast<std::ptrdiff_t>(count));
  }

  std::vector<Word> words_;  ///< For each, its arrival and priority, and its slot.
  std::size_t first_ = 0;
  std::size_t stride_ = 1;
};

}  // namespace dc::actor
