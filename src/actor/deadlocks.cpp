#include "actor/deadlocks.hpp"

#include <fmt/core.h>

#include <bit>
#include <map>
#include <string>
#include <utility>

namespace dc::actor {
namespace {

/// A family's number, and an actor.
using Key = std::pair<std::uint32_t, std::uint32_t>;

/// An actor that waits has one ask out. This is one that lies in the held mail of another actor that waits.
struct Edge {
  Key to;
  MailList* held;
  std::size_t ask;
  std::size_t walk = 0;  ///< The first that came by.
};
using Graph = std::map<Key, Edge>;

Graph find_edges(std::deque<Family>& families) {
  Graph graph;
  for (Family& family : families) {
    for (auto& [actor, held] : family.holds.all()) {
      if (!held.is_waiting()) continue;
      for (MailList* list : {&held.bounced, &held.mail}) {
        for (std::size_t i = 0; i < list->size(); ++i) {
          const Mail mail = (*list)[i];
          if (mail.header().errand() != Errand::actor_ask) continue;
          const auto asker = std::bit_cast<Asker>(mail.slot.back());
          if (asker.waits) graph.insert({{asker.family, asker.actor}, {{family.number, actor}, list, i}});
        }
      }
    }
  }
  return graph;
}

std::string describe_cycle(const std::deque<Family>& families, const Graph& graph, Key start) {
  constexpr std::size_t most_named = 32;
  const auto name = [&](Key key) { return fmt::format("{}[{}]", families[key.first - 1].options.name, key.second); };
  std::string cycle;
  std::size_t length = 0;
  Key key = start;
  do {
    if (++length <= most_named) cycle += name(key) + " -> ";
    key = graph.at(key).to;
  } while (key != start);
  if (length > most_named) cycle += fmt::format("{} more -> ", length - most_named);
  return fmt::format("deadlock: each of these holds its mail for a reply from the next: {}{}", cycle, name(start));
}

}  // namespace

void break_deadlocks(std::deque<Family>& families) {
  Graph graph = find_edges(families);
  std::size_t walk = 0;
  for (auto start = graph.begin(); start != graph.end(); ++start) {
    ++walk;
    auto at = start;
    for (; at != graph.end() && at->second.walk == 0; at = graph.find(at->second.to)) at->second.walk = walk;
    if (at == graph.end() || at->second.walk != walk) continue;
    const Edge& edge = at->second;
    Family& asked = families[edge.to.first - 1];
    asked.refuse((*edge.held)[edge.ask].slot, AskFailed::Cause::deadlock,
                 Reason::of(describe_cycle(families, graph, at->first)));
    edge.held->erase(edge.ask);  // No other cycle passes through this actor.
  }
}

}  // namespace dc::actor
