#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>

#include "dotcompute/detail/algorithms/checks.hpp"
#include "dotcompute/detail/algorithms/rows.hpp"
#include "dotcompute/detail/query/index.hpp"

namespace dc::algorithms {

/// A map that is built once. Copies share it, and a kernel on any device may capture one. Keys are those of a query: -0
/// equals 0, and NaNs are one key.
template <class K, class V>
class HashTable {
 public:
  /// Copies both buffers. Of pairs with the same key, the first is the one that is found.
  HashTable(const Device& device, const Buffer<K>& keys, const Buffer<V>& values)
      : index_(index_pairs(device, keys, values)), values_(copy_of(device, values)) {}

  /// The number of pairs.
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  // In a kernel.

  [[nodiscard]] std::optional<V> find(const K& key) const {
    const query::Run run = run_of(key);
    return run.begin == run.end ? std::nullopt : std::optional<V>(values_[index_.row_at(run.begin)]);
  }
  [[nodiscard]] bool contains(const K& key) const { return index_.find(query::Packing<K>::pack(key)) != 0; }
  /// How many pairs have the key.
  [[nodiscard]] std::size_t count(const K& key) const {
    const query::Run run = run_of(key);
    return run.end - run.begin;
  }

  // On the host.

  /// The value of each key, or `missing`.
  [[nodiscard]] Buffer<V> lookup(const Device& device, const Buffer<K>& keys, const V& missing) const {
    return detail::tabulate(device, keys.size(),
                            [=, *this](std::size_t row) { return find(keys[row]).value_or(missing); });
  }
  [[nodiscard]] Buffer<std::optional<V>> lookup(const Device& device, const Buffer<K>& keys) const {
    return detail::tabulate(device, keys.size(), [=, *this](std::size_t row) { return find(keys[row]); });
  }

 private:
  using KeyOf = query::PackedKey<query::WholeRow>;
  using Index = query::Index<query::Source<Buffer<K>>, KeyOf>;

  template <class T>
  static Buffer<T> copy_of(const Device& device, const Buffer<T>& source) {
    auto target = detail::unfilled<T>(source.size());
    detail::copy(device, source, target);
    return target;
  }

  static Index index_pairs(const Device& device, const Buffer<K>& keys, const Buffer<V>& values) {
    detail::check_pairs("a hash table", keys.size(), values.size());
    query::check_numbering(keys.size(), "a hash table");
    Index index = query::index_of(device, query::source(copy_of(device, keys)), KeyOf{}, keys.size());
    index.find_runs(device);
    return index;
  }

  [[nodiscard]] query::Run run_of(const K& key) const {
    return index_.run_of(index_.find(query::Packing<K>::pack(key)));
  }

  Index index_;
  Buffer<V> values_;
};

}  // namespace dc::algorithms
