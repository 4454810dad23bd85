#include "actor/family.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "actor/reply.hpp"
#include "actor/system.hpp"
#include "runtime/argument_block.hpp"

namespace dc::actor {
namespace {

using Cause = AskFailed::Cause;

/// Gives the family its own copy of each buffer in its `Shared`, so that nothing else can touch them while it runs.
void copy_shared_buffers(const Blueprint& blueprint, const std::string& name) {
  const abi::KernelImage& image = *blueprint.kernels.alone.image;
  auto* const arguments = reinterpret_cast<std::byte*>(blueprint.arguments.get());
  for (std::size_t i = 0; i < image.root_count; ++i) {
    const abi::Root& root = image.roots[i];
    if (root.argument_offset < blueprint.shared_offset) continue;
    if (root.written != 0) {
      throw Error(
          ErrorKind::invalid_argument,
          fmt::format("a handler of '{}' writes to a buffer in its Shared, which could not be rolled back; keep what "
                      "changes in the actor's state or its blocks, or send it to a dc::Inbox",
                      name));
    }
    const runtime::RawHandle old = runtime::handle_of(image, arguments, i);
    const std::size_t bytes = old.size * root.element_bytes;
    const Buffer<std::byte> copy(bytes);
    detail::copy_to_region({copy.handle().storage, 0, bytes}, {old.storage, old.offset_bytes, bytes});
    const runtime::RawHandle fresh{.size = old.size, .storage = copy.handle().storage};
    detail::retain(fresh.storage);
    std::memcpy(arguments + root.argument_offset, &fresh, sizeof fresh);
    detail::release(old.storage);
  }
}

ErrorKind kind_of(Cause cause) {
  if (cause == Cause::dropped) return ErrorKind::dropped;
  return cause == Cause::stopped ? ErrorKind::stopped : ErrorKind::fault;
}

}  // namespace

Family::Family(System& system, std::uint32_t number, std::size_t count, FamilyOptions options,
               SupervisorNode* supervisor, Blueprint blueprint, std::span<const std::byte> states)
    : system(system),
      number(number),
      count(count),
      options(std::move(options)),
      supervisor(supervisor),
      blueprint(std::move(blueprint)),
      mailbox(system, this->options, this->blueprint.slot_words),
      runner(system.site(), system.store(), this->blueprint, this->options, system.family_id(number), count),
      states(system.site().device, this->blueprint.states) {
  copy_shared_buffers(this->blueprint, this->options.name);
  runner.control().supervised = supervisor != nullptr ? 1 : 0;
  if (supervisor != nullptr) first_states_.assign(states.begin(), states.end());
  // A new buffer is zeros, at no cost.
  if (std::ranges::any_of(states, [](std::byte b) { return b != std::byte{0}; })) reset_states(states);
  this->blueprint.arguments->holds = Buffer<Hold>(count);
  holds_on_device_ = {system.site().device, this->blueprint.arguments->holds};
  if (this->blueprint.rents_blocks) set_up_pool();
}

void Family::set_up_pool() {
  Memory& memory = *blueprint.arguments;
  memory.block_info = Buffer<BlockInfo>(options.blocks);
  memory.block_info.fill({});
  memory.free_blocks = Buffer<std::uint32_t>(std::bit_ceil(2 * options.blocks));
  block_info_ = {system.site().device, memory.block_info};
  free_blocks_ = {system.site().device, memory.free_blocks};
  Control& control = runner.control();
  control.first_free = control.end_free = first_position;
  free_blocks_.open<HostAccess::write>(0, free_blocks_.size(), [&](std::span<std::uint32_t> ring) {
    for (std::uint32_t block = 0; block < options.blocks; ++block) ring[control.end_free++ % ring.size()] = block;
  });
}

void Family::rebind() {
  blueprint.arguments->queues = system.store().table().buffer();
  blueprint.arguments->heap = system.store().heap();
  runner.rebind();
}

void Family::release() {
  runner.rebind();
  holds = {};
  blueprint.arguments = nullptr;
  first_states_ = {};
  spare_ = {};
}

void Family::reset_states(std::span<const std::byte> first_states) const {
  states.open<HostAccess::overwrite>(0, states.size(), [&](std::span<std::byte> all) {
    std::ranges::copy(first_states.first(std::min(first_states.size(), all.size())), all.begin());
    for (std::size_t done = first_states.size(); done < all.size(); done *= 2)
      std::memcpy(&all[done], all.data(), std::min(done, all.size() - done));
  });
}

Letter Family::letter_for(std::span<const Word> slot, Reason reason) const {
  const Header header{slot[0]};
  const MessageType& type = blueprint.messages[header.kind() - 1];
  return {options.name,
          header.actor(),
          type,
          std::string(reinterpret_cast<const char*>(slot.data() + 1), type.size_bytes),
          std::move(reason),
          std::chrono::system_clock::now()};
}

void Family::refuse(std::span<const Word> slot, Cause cause, Reason reason) {
  const Letter letter = letter_for(slot, std::move(reason));
  system.letters.add(letter);
  bury(slot, cause, letter);
}

void Family::bury(std::span<const Word> slot, Cause cause, const Letter& letter) {
  cause == Cause::failed ? mailbox.count({.failed = 1}, system.step_time()) : mailbox.count({.dropped = 1});
  const Header header{slot[0]};
  if (header.errand() == Errand::actor_ask) {
    system.tell_of_failure(std::bit_cast<Asker>(slot.back()), {header.actor(), cause});
  } else if (header.errand() == Errand::timed || header.errand() == Errand::host_ask) {
    const std::shared_ptr<Reply> reply = mailbox.forfeit(header.ticket());
    if (!reply || !Reply::is_watched(reply)) return;
    const DeadLetter dead = letter.open();
    const std::string& device = system.site().device.id;
    const std::string place = dead.file.empty() ? "" : fmt::format("{}:{}: ", dead.file, dead.line);
    reply->fail({kind_of(cause),
                 fmt::format("{}{}; in actor {} of '{}' on {}", place, dead.reason, dead.actor, options.name, device),
                 {.device = device}});
  }
}

void Family::stop(std::string_view how) {
  is_stopped = true;
  mailbox.close({ErrorKind::stopped, fmt::format("the family '{}' {}, and takes no more mail", options.name, how)});
  system.has_news = true;
}

bool Family::needs_settling() const {
  if (is_stopped) return mailbox.queued() != 0 || holds.has_changes();
  return restarts_all_ || !restarts_.empty() || holds.has_changes() || mailbox.has_excess();
}

void Family::admit() {
  mailbox.take(spare_);
  has_posts = false;
  for (std::uint32_t priority = 0; priority < priority_count; ++priority) {
    if (spare_[priority].empty()) continue;
    system.store().push_back(queue_of(number, static_cast<Priority>(priority)), spare_[priority]);
    spare_[priority].clear();
  }
}

void Family::settle() {
  if (is_stopped) return bury_queued();
  if (restarts_all_ || !restarts_.empty()) carry_out_restarts();
  if (mailbox.has_excess()) drop_oldest(mailbox.take_excess());
  if (!holds.has_changes()) return;
  runner.control().has_holds = 1;
  std::vector<std::uint32_t> stopped = holds.apply(system.store(), number, holds_on_device_, [&](const Mail& mail) {
    refuse(mail.slot, Cause::stopped, {"the actor has stopped"});
  });
  if (!blueprint.rents_blocks) return;
  // One that gets mail is reported again.
  std::erase_if(stopped, [&](std::uint32_t actor) { return !stopped_.try_emplace(actor, 0).second; });
  if (stopped.empty()) return;
  std::ranges::sort(stopped);
  free_blocks_of(
      [&](std::uint32_t actor) { return std::ranges::binary_search(stopped, actor) && ++stopped_[actor] != 0; });
}

void Family::carry_out_restarts() {
  std::ranges::sort(restarts_);
  const std::size_t bytes = blueprint.state_bytes;
  const auto reset = [&](std::uint32_t actor, std::span<std::byte> state) {
    std::memcpy(state.data(), &first_states_[first_states_.size() == bytes ? 0 : actor * bytes], bytes);
  };
  if (restarts_all_) {
    holds_on_device_.open<HostAccess::read>(0, count, [&](std::span<const Hold> hold) {
      states.open<HostAccess::write>(0, states.size(), [&](std::span<std::byte> all) {
        for (std::uint32_t actor = 0; actor < count; ++actor) {
          if (hold[actor] != Hold::stopped) reset(actor, all.subspan(actor * bytes, bytes));
        }
      });
    });
  } else {
    states.patch(restarts_, bytes, reset);
  }
  free_blocks_of([&](std::uint32_t actor) { return restarts_all_ || std::ranges::binary_search(restarts_, actor); });
  restarts_.clear();
  restarts_all_ = false;
}

void Family::free_blocks_of(const std::function<bool(std::uint32_t)>& is_chosen) {
  Control& control = runner.control();
  if (control.end_free - control.first_free == block_info_.size()) return;
  block_info_.open<HostAccess::write>(0, block_info_.size(), [&](std::span<BlockInfo> blocks) {
    free_blocks_.open<HostAccess::write>(0, free_blocks_.size(), [&](std::span<std::uint32_t> ring) {
      for (std::uint32_t index = 0; index < blocks.size(); ++index) {
        BlockInfo& block = blocks[index];
        if (block.owner == 0 || !is_chosen(block.owner - 1)) continue;
        block = {.generation = next_generation(block.generation)};
        ring[control.end_free++ % ring.size()] = index;
      }
    });
  });
}

void Family::drop_oldest(std::size_t excess) {
  const Reason reason{"the ask was dropped to make way for newer mail"};
  const auto drop = [&](const Mail& mail) {
    bury(mail.slot, Cause::dropped, {options.name, mail.header().actor(), {}, {}, reason, {}});
  };
  for (const Priority priority : {Priority::low, Priority::normal, Priority::high, Priority::urgent}) {
    if (excess != 0) excess -= holds.drop_oldest(priority, excess, drop);
    if (excess == 0) return;
    // An actor on hold could never go on without these.
    std::vector<Word> needed;
    system.store().pop_while(queue_of(number, priority), [&](std::span<const Word> slot) {
      if (excess == 0) return false;
      const Header header{slot[0]};
      if (header.is_returned() || header.errand() == Errand::wake) {
        needed.insert(needed.end(), slot.begin(), slot.end());
      } else {
        drop({priority, slot}), --excess;
      }
      return true;
    });
    system.store().push_front(queue_of(number, priority), needed);
  }
}

void Family::bury_queued() {
  const Reason reason{"the family has stopped"};
  holds.bury_all([&](const Mail& mail) { refuse(mail.slot, Cause::stopped, reason); });
  for (std::uint32_t priority = 0; priority < priority_count; ++priority) {
    system.store().pop_while(queue_of(number, static_cast<Priority>(priority)),
                             [&](std::span<const Word> slot) { return refuse(slot, Cause::stopped, reason), true; });
  }
}

std::vector<StopReport::Leak> Family::unreturned_blocks() const {
  std::map<std::size_t, std::size_t> by_actor;
  for (const auto& [actor, blocks] : stopped_) {
    if (blocks != 0) by_actor[actor] = blocks;
  }
  block_info_.open<HostAccess::read>(0, block_info_.size(), [&](std::span<const BlockInfo> blocks) {
    for (const BlockInfo& block : blocks) {
      if (block.owner != 0) ++by_actor[block.owner - 1];
    }
  });
  std::vector<StopReport::Leak> leaks;
  leaks.reserve(by_actor.size());
  for (const auto& [actor, blocks] : by_actor) leaks.push_back({actor, blocks});
  return leaks;
}

}  // namespace dc::actor
