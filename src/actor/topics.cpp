#include "actor/topics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dotcompute/error.hpp"

namespace dc::actor {
namespace {

std::string_view take_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find('.'));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

}  // namespace

void throw_bad_topic(std::string_view text, const char* problem) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("'{}' is not a topic: {}; write words between dots, as in \"sensors.7.heat\", or a pattern "
                          "such as \"sensors.*.heat\" or \"sensors.#\"",
                          text.substr(0, 2 * most_topic_bytes), problem));
}

const Topics::Node* Topics::Node::child(std::string_view word) const {
  const auto found = children.find(word);
  return found != children.end() ? found->second.get() : nullptr;
}

void Topics::change(Change change, std::string_view pattern, const Subscriber& subscriber) {
  if (const char* problem = topic_problem(pattern)) throw_bad_topic(pattern, problem);
  const std::lock_guard lock(mutex_);
  Topics::change(root_, change, pattern, subscriber);
}

void Topics::change(Node& node, Change change, std::string_view words, const Subscriber& subscriber) {
  if (words.empty()) {
    change == Change::subscribe ? void(node.subscribers.insert(subscriber)) : void(node.subscribers.erase(subscriber));
    return;
  }
  const auto [entry, is_new] = node.children.try_emplace(std::string(take_word(words)));
  if (is_new) entry->second = std::make_unique<Node>();
  Node& child = *entry->second;
  child.takes_any_words = entry->first == "#";
  Topics::change(child, change, words, subscriber);
  if (child.children.empty() && child.subscribers.empty()) node.children.erase(entry);
}

std::vector<Subscriber> Topics::match(std::string_view topic, const MessageType& type) const {
  const std::lock_guard lock(mutex_);
  // All patterns advance together, a word at a time, so that none takes more than a step for each.
  std::vector<const Node*> reached;
  const auto reach = [&](const Node* node) {
    for (; node != nullptr; node = node->child("#")) reached.push_back(node);
  };
  reach(&root_);
  while (!topic.empty()) {
    const std::string_view word = take_word(topic);
    for (const Node* node : std::exchange(reached, {})) {
      if (node->takes_any_words) reach(node);
      reach(node->child(word));
      reach(node->child("*"));
    }
    std::ranges::sort(reached);
    reached.erase(std::unique(reached.begin(), reached.end()), reached.end());
  }

  std::vector<Subscriber> found;
  for (const Node* node : reached)
    std::ranges::copy_if(node->subscribers, std::back_inserter(found), [&](const auto& x) { return x.type == type; });
  if (reached.size() > 1) {
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end(), [](const auto& a, const auto& b) { return !(a < b); }),
                found.end());
  }
  return found;
}

}  // namespace dc::actor
