#include "actor/timers.hpp"

namespace dc::actor {

std::uint64_t Timers::add(Time due, Action action, Duration period) {
  const std::lock_guard lock(mutex_);
  entries_.emplace(++last_id_, Entry{due, period, std::move(action)});
  order_.emplace(due, last_id_);
  update_next();
  return last_id_;
}

void Timers::cancel(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.extract(id)) order_.erase({entry.mapped().due, id});
  update_next();
}

void Timers::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  order_.clear();
  update_next();
}

void Timers::fire(Time now) {
  if (next() > now) return;
  const std::lock_guard lock(mutex_);
  while (!order_.empty() && order_.begin()->first <= now) {
    const std::uint64_t id = order_.extract(order_.begin()).value().second;
    auto node = entries_.extract(id);
    Entry& entry = node.mapped();
    if (!entry.action() || entry.period == Duration::zero()) continue;
    entry.due = after(now - ((now - entry.due) % entry.period), entry.period);
    order_.emplace(entry.due, id);
    entries_.insert(std::move(node));
  }
  update_next();
}

}  // namespace dc::actor
