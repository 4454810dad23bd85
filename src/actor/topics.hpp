#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "dotcompute/detail/actor/host.hpp"

namespace dc::actor {

struct Subscriber {
  Family* family;  ///< Null for an inbox.
  std::uint32_t index;
  std::uint32_t kind;
  MessageType type;

  friend bool operator<(const Subscriber& a, const Subscriber& b) {
    return std::tie(a.family, a.index, a.kind) < std::tie(b.family, b.index, b.kind);
  }
};

/// Who has subscribed to what, as a tree of the patterns' words. Any thread may use it.
class Topics {
 public:
  /// Throws if the pattern is not valid.
  void change(Change change, std::string_view pattern, const Subscriber& subscriber);

  /// Each that takes this type, once, however many of its patterns match.
  [[nodiscard]] std::vector<Subscriber> match(std::string_view topic, const MessageType& type) const;

 private:
  struct Node {
    std::map<std::string, std::unique_ptr<Node>, std::less<>> children;
    std::set<Subscriber> subscribers;
    bool takes_any_words = false;  ///< It stands for a `#`.

    [[nodiscard]] const Node* child(std::string_view word) const;
  };

  static void change(Node& node, Change change, std::string_view words, const Subscriber& subscriber);

  mutable std::mutex mutex_;
  Node root_;
};

}  // namespace dc::actor
