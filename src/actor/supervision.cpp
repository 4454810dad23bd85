#include "actor/supervision.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <utility>

#include "actor/system.hpp"

namespace dc {
namespace actor {
namespace {

Directive decide(const SupervisorNode& node, const Letter& letter) try {
  return node.options.decide ? node.options.decide(letter.open()) : node.options.directive;
} catch (const std::exception& error) {
  std::fprintf(stderr, "dotcompute: a supervisor's decide function threw, so it escalates: %s\n", error.what());
  return Directive::escalate;
}

bool may_restart(Restarts& restarts, const SupervisorOptions& options) {
  const Time now = Clock::now();
  const auto is_old = [&](Time time) { return after(time, options.window) <= now; };
  // Old ones are cleared only when they matter, or are many, so that a high limit costs no more than a low one.
  if (restarts.size() >= options.max_restarts || restarts.size() == restarts.capacity())
    restarts.erase(restarts.begin(), std::ranges::partition_point(restarts, is_old));
  if (restarts.size() >= options.max_restarts) return false;
  restarts.push_back(now);
  return true;
}

void apply_below(const SupervisorNode& top, Directive directive) {
  for (std::vector<const SupervisorNode*> nodes{&top}; !nodes.empty();) {
    const SupervisorNode& node = *nodes.back();
    nodes.pop_back();
    nodes.insert(nodes.end(), node.children.begin(), node.children.end());
    for (Family* family : node.families) {
      directive == Directive::stop ? family->stop("was stopped by a supervisor") : family->restart_all();
    }
  }
}

}  // namespace

Supervisor SupervisorNode::create(const std::shared_ptr<System>& system, SupervisorOptions options) {
  if (std::min({options.window, options.backoff, options.max_backoff}) < Duration::zero())
    throw Error(ErrorKind::invalid_argument, "a supervisor's window, backoff and max_backoff cannot be negative");
  const System::Between between(*system);
  SupervisorNode* const parent = of(std::exchange(options.parent, {}), *system);
  SupervisorNode& node = system->supervisors.emplace_back();
  node.system = system.get();
  node.options = std::move(options);
  node.parent = parent;
  if (parent != nullptr) parent->children.push_back(&node);
  Supervisor handle;
  handle.node_ = {system, &node};
  return handle;
}

SupervisorNode* SupervisorNode::of(const Supervisor& supervisor, const System& system) {
  if (supervisor && supervisor.node_->system != &system)
    throw Error(ErrorKind::invalid_argument, "a supervisor is from another actor system; make one with this system");
  return supervisor.node_.get();
}

bool retry(Family& family, Holds::Held& held, Mail mail) {
  const SupervisorOptions& options = family.supervisor->options;
  if (held.retries >= options.retries || held.is_stopped || family.is_stopped) return held.retries = 0, false;
  Duration delay = std::min(options.backoff, options.max_backoff);
  for (std::size_t i = 0; i < std::min<std::size_t>(held.retries, 64); ++i)
    delay += std::min<Duration>(delay, options.max_backoff - delay);
  ++held.retries;
  held.is_backing_off = true;
  ++family.backoffs;
  family.system.timers.add(from_now(delay), [&family, actor = mail.header().actor()] {
    --family.backoffs;
    family.holds.end_backoff(actor);
    return false;
  });
  held.first.push_back(mail);
  return true;
}

void supervise(Family& family, const Letter& letter) {
  SupervisorNode* child = nullptr;  // Null stands for the actor.
  for (SupervisorNode* node = family.supervisor;; child = std::exchange(node, node->parent)) {
    const bool is_for_all = node->options.strategy == Strategy::all_for_one;
    Directive directive = decide(*node, letter);
    if (directive == Directive::restart) {
      Restarts& own = child != nullptr ? child->own_restarts : family.recent_restarts[letter.actor];
      may_restart(is_for_all ? node->all_restarts : own, node->options) ? void(++node->restart_count)
                                                                        : void(directive = Directive::escalate);
    }
    if (directive == Directive::escalate && node->parent != nullptr) continue;
    if (directive == Directive::resume) return;
    if (directive == Directive::escalate) directive = Directive::stop;
    if (const SupervisorNode* subtree = is_for_all ? node : child) return apply_below(*subtree, directive);
    return directive == Directive::stop ? family.holds.stop(letter.actor) : family.restart(letter.actor);
  }
}

}  // namespace actor

std::uint64_t Supervisor::restarts() const { return node_ ? node_->restart_count.load() : 0; }

}  // namespace dc
