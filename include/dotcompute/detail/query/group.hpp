#pragma once

#include <tuple>

#include "dotcompute/detail/query/dense_groups.hpp"
#include "dotcompute/detail/query/device_groups.hpp"
#include "dotcompute/detail/query/thread_groups.hpp"

namespace dc::query {

template <class K, class Pipe, class Tally, class Packed = Packed<K>>
Groups<Packed, typename Tally::State> group_on(const Device& device, const Pipe& pipe, const Tally& tally) {
  if constexpr (DenseGroups<K, Tally>::may_suit) {
    if (auto groups = has_threads(device) ? DenseGroups<K, Tally>::run(device, pipe, tally) : std::nullopt)
      return *groups;
  }
  if (has_threads(device)) return ThreadGroups<Packed, Tally>::run(device, pipe, tally);
  const auto tallies =
      select(pipe, [tally](const Packed& key, const auto& values) { return std::tuple(key, lifted(tally, values)); });
  if constexpr (std::is_same_v<Packed, Key<1>> && Tally::is_atomic) {
    return group_atomically(device, tallies, tally);
  } else {
    return group_by_scanning<Packed>(device, tallies, tally);
  }
}

/// Gives each key and then its results. `values_of` gives a tuple with a value for each of the tally's reducers.
template <class Pipe, class KeyOf, class ValuesOf, class Tally>
auto group(const Placement& placement, const Pipe& pipe, const KeyOf& key_of, const ValuesOf& values_of,
           const Tally& tally) {
  using K = Result<KeyOf, typename Pipe::Columns>;
  using State = typename Tally::State;
  const auto keyed = select(pipe, [=](const auto&... columns) {
    return std::make_tuple(Packing<K>::pack(key_of(columns...)), values_of(columns...));
  });

  using Entry = std::pair<Packed<K>, State>;
  std::optional<Groups<Packed<K>, State>> groups;
  const auto parts = each_part(placement, keyed, [&](const Device& device, const auto& part, bool is_whole) {
    const auto own = group_on<K>(device, part, tally);
    if (is_whole) groups = own;
    return is_whole ? Source<Stored<Entry>>{} : own.to_host();
  });
  if (!groups) {
    // The groups of all the parts may be more than a device can hold.
    const auto partials = select(Output<List<Entry>>::concatenate(parts),
                                 [](const Entry& entry) { return std::tuple<Packed<K>, State>(entry); });
    groups = ThreadGroups<Packed<K>, Tally>::run(Device::open("cpu"), partials, tally);
  }
  return select(groups->pipe(), [tally](const Entry& entry) {
    return std::tuple_cat(std::tuple<K>(Packing<K>::unpack(entry.first)), tally.finish(entry.second));
  });
}

}  // namespace dc::query
