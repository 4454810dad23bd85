// The kernels of a family. Each has the layout of its `Arguments`, so one block serves them all.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "dotcompute/detail/actor/port.hpp"
#include "dotcompute/detail/actor/rounds.hpp"
#include "dotcompute/detail/arguments.hpp"

namespace dc::actor {

/// How long a resident kernel stays. An endless one would block `cudaFree` and module loads in the whole process.
inline constexpr std::uint64_t lease_ns = 1'000'000;

/// A turn of one worker, on any device.
template <class A>
struct Alone {
  Arguments<A> arguments;

  void operator()(std::size_t /*item*/) const {
    Server<A> server(arguments, Crew::alone);
    serve_alone(server, server.control().quota);
    server.finish();
  }
};

/// A round on the CPU. Each row is a shard.
template <class A>
struct Shards {
  Arguments<A> arguments;

  void operator()(std::size_t /*column*/, std::size_t shard) const {
    Stretches stretches;
    Server<A> server(arguments, Crew::shards, &stretches);
    arguments.memory.progress[shard] = serve_shard(server, static_cast<std::uint32_t>(shard));
    server.finish();
  }
};

/// The two halves of a round on a device that is launched for each. An item is a place in the round.
struct Link {
  Memory memory;

  void operator()(std::uint32_t place) const { link_to_chain(memory, place); }
};

template <class A>
struct Chains {
  Arguments<A> arguments;

  void operator()(std::uint32_t place) const {
    Server<A> server(arguments, Crew::chains);
    serve_chain(server, place);
    server.finish();
  }
};

/// Round after round in one cooperative launch, for a lease or until the mail runs low.
template <class A>
struct Rounds {
  Arguments<A> arguments;

  void operator()(Item item) const {
    Control& control = arguments.memory.control[0];
    const auto rank = static_cast<std::uint32_t>(item.global.x);
    const auto workers = static_cast<std::uint32_t>(item.groups.x * item.group_size.x);
    const std::uint64_t deadline = clock_ns() + lease_ns;
    for (std::uint32_t size = control.round.size; size != 0; size = control.round.size) {
      for (std::uint32_t place = rank; place < size; place += workers) link_to_chain(arguments.memory, place);
      item.grid_barrier();
      Server<A> server(arguments, Crew::chains);
      for (std::uint32_t place = rank; place < size; place += workers) serve_chain(server, place);
      server.finish();
      item.grid_barrier();
      if (rank == 0) {
        close_round(control, server.queues());
        adapt_window(control);
        if (control.blocked != 0 || clock_ns() > deadline || !open_round(control, server.queues())) control.round = {};
      }
      item.grid_barrier();
    }
  }
};

/// One worker that also takes mail from the port and reports through it. When its lease is up, the next launch goes on
/// from there. It calls all of those off if it needs the host, or after a lease without mail.
template <class A>
struct Lease {
  /// The work between two looks at the port.
  static constexpr std::uint32_t quota = 32;

  Arguments<A> arguments;

  void operator()(std::size_t /*item*/) const {
    Server<A> server(arguments, Crew::alone);
    Control& control = server.control();
    if (control.recalled != 0) return;
    const std::uint64_t deadline = clock_ns() + lease_ns;
    bool had_mail = false;
    bool stays = true;
    do {
      const Word host = atomic_load(arguments.memory.port[0].host, Order::relaxed, Scope::system);
      receive(server);
      const Pick next = pick(server.queues());
      stays = (host & port::recall_bit) == 0 && next.count < control.least_round;
      if (stays && next.count != 0) {
        had_mail = true;
        serve_alone(server, quota);
        server.finish();
        stays = !server.sent_abroad && !server.needs_host && report(server, static_cast<std::uint32_t>(host));
      }
      stays &= !server.needs_host;
    } while (stays && clock_ns() < deadline);
    if (stays && had_mail) return;
    control.recalled = 1;
    atomic_store(arguments.memory.port[0].has_left, 1, Order::relaxed, Scope::system);
  }

 private:
  void receive(Server<A>& server) const {
    Control& control = server.control();
    const port::Ring ring(arguments.memory.port[0].inbound);
    std::array<std::uint32_t, 1 + (2 * Server<A>::words)> data;
    // A long message is not worth reading blind.
    if (data.size() > 16 && !ring.read(control.port_read, data.data(), 1)) return;
    if (!ring.read(control.port_read, data.data(), data.size())) return;
    const std::uint32_t number = queue_of(number_of(control.family), static_cast<Priority>(data[0]));
    std::uint32_t position = 0;
    server.needs_host = !server.outbox.take(number, 1, position);
    if (server.needs_host) return;
    Queue& queue = arguments.memory.queues[number];
    const Word at = queue.slot(position, Server<A>::words);
    for (std::uint32_t i = 0; i < Server<A>::words; ++i)
      arguments.memory.heap[at + i] = data[(2 * i) + 1] | (Word{data[(2 * i) + 2]} << 32U);
    ++queue.unsent;
    control.port_read += data.size();
  }

  /// Returns false, and keeps the reports, if the ring has no room for them.
  bool report(Server<A>& server, std::uint32_t host_read) const {
    Control& control = server.control();
    Queue& reports = arguments.memory.queues[report_queue];
    const std::uint32_t begin = control.port_written;
    if (begin - host_read + port::tally_words + (2 * Word{reports.tail}) > Port::ring_words) return false;
    const port::Ring ring(arguments.memory.port[0].outbound);
    const auto tally = std::bit_cast<std::array<std::uint32_t, port::tally_words>>(
        port::Tally{reports.tail, control.port_read, control.handled, sent_by_handlers(server.queues()),
                    pick(server.queues()).count});
    for (std::uint32_t i = 0; i < tally.size(); ++i) ring.write(begin + i, tally[i]);
    for (std::uint32_t i = 0; i < reports.tail; ++i)
      ring.write_word(begin + port::tally_words + (2 * i), arguments.memory.heap[reports.base + i]);
    control.port_written = begin + port::tally_words + (2 * std::exchange(reports.tail, 0));
    return true;
  }
};

struct Kernels {
  detail::KernelCode alone;
  detail::KernelCode shards;
  detail::KernelCode link;
  detail::KernelCode chains;
  detail::KernelCode rounds;
  detail::KernelCode lease;
};

template <class Kernel, std::uint64_t Flags>
detail::KernelCode each_code() {
  return detail::kernel_code<Kernel, detail::ForEachArguments<Kernel>, Flags | abi::serial>();
}

template <class A>
Kernels kernels_of() {
  using Linking = std::conditional_t<sizeof(A) != 0, Link, A>;  // So that only a file which spawns compiles it.
  constexpr std::uint64_t whole_grid = abi::grid_kernel | abi::serial | abi::no_cpu_code;
  return {.alone = each_code<Alone<A>, 0>(),
          .shards = each_code<Shards<A>, 0>(),
          .link = each_code<Linking, abi::no_cpu_code>(),
          .chains = each_code<Chains<A>, abi::no_cpu_code>(),
          .rounds = detail::kernel_code<Rounds<A>, detail::ItemArguments<Rounds<A>>, whole_grid>(),
          .lease = each_code<Lease<A>, abi::no_cpu_code>()};
}

}  // namespace dc::actor
