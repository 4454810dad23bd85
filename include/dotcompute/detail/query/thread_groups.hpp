// Grouping on the CPU. Each worker has a table of its own: entries in the order of their arrival, and slots that number
// them. A kernel cannot allocate, so one that runs out of room stops, and goes on once the host has made more.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "dotcompute/detail/query/index.hpp"

namespace dc::query {

/// The entries that grouping gives. They lie in regions of `1 << shift`, each with `counts` in use, and those among
/// them whose tally has no rows do not count either.
template <class Packed, class State>
struct Groups {
  using Entry = std::pair<Packed, State>;

  Stored<Entry> entries;
  Buffer<std::size_t> counts;
  unsigned shift = 63;
  std::size_t end = entries.size();  ///< No entry from here on is in use.

  static Groups of_all(const Stored<Entry>& entries) { return {entries, Buffer(std::array{entries.size()})}; }

  /// Gives each group's entry.
  [[nodiscard]] auto pipe() const {
    const auto in_use = where(source(Counting{0, end}), [counts = counts, shift = shift](std::size_t entry) {
      return (entry & ((std::size_t{1} << shift) - 1)) < counts[entry >> shift];
    });
    return where(gather(in_use, source(entries)), [](const Entry& entry) { return entry.second.rows != 0; });
  }

  /// Copies the live entries to the host.
  [[nodiscard]] Source<Stored<Entry>> to_host() const {
    std::vector<Cell<Entry>> kept;
    std::size_t first = 0;
    for (const std::size_t count : counts.read()) {
      const auto region =
          cells_of(entries).slice(std::exchange(first, first + (std::size_t{1} << shift)), count).read();
      for (const Cell<Entry>& entry : region) {
        if (entry.second.rows != 0) kept.push_back(entry);
      }
    }
    return source(stored<Entry>(Buffer(kept), Buffer(heap_of(entries).read())));
  }
};

/// A tally of its own, or of a tuple that has a value for each reducer.
template <class Tally, class Values>
typename Tally::State lifted(const Tally& tally, const Values& values) {
  if constexpr (std::is_same_v<Values, typename Tally::State>) {
    return values;
  } else {
    return std::apply([&](const auto&... each) { return tally.lift(each...); }, values);
  }
}

template <class Columns>
struct SecondOf;
template <class First, class Second>
struct SecondOf<List<First, Second>> {
  using Type = Second;
};

/// Room for values that may have no default constructor, or one that costs.
template <class T, std::size_t Count>
struct Unfilled {
  alignas(T) std::array<std::byte, Count * sizeof(T)> bytes;

  T* data() { return reinterpret_cast<T*>(bytes.data()); }
};

std::size_t workers_for(const Device& device, std::size_t rows);

/// How far a worker has come.
struct alignas(64) Worker {
  std::size_t row = 0;  ///< What is left of the rows that it has claimed.
  std::size_t end = 0;
  std::size_t added = 0;  ///< How many of the rows that the batch at `row` becomes are in the table already.
  std::size_t entries = 0;
  std::uint64_t least = UINT64_MAX;  ///< Of its keys' first words, with the one that it stopped at.
  std::uint64_t most = 0;
  Pen pen{Pen::thread_claim_bytes};
};

/// The size of each worker's table. With a multiplier of 1 a key is its own hash, which keeps close keys close. That
/// lasts until two keys meet.
struct TableShape {
  std::size_t workers = 1;
  std::size_t capacity = 0;
  std::size_t slots = 0;
  std::uint64_t multiplier = mixer;
  Tagging tagging{};

  static TableShape first(const Device& device, std::size_t rows, bool has_one_word);
  /// The shape in which workers that have stopped can go on. `claimed` of the `rows` have been given out.
  [[nodiscard]] TableShape next(std::span<const Worker> stopped, std::size_t claimed, std::size_t rows,
                                bool has_one_word) const;

  friend bool operator==(const TableShape& a, const TableShape& b) {
    return a.capacity == b.capacity && a.slots == b.slots && a.multiplier == b.multiplier;
  }
};

template <class Packed, class Tally>
class ThreadGroups {
 public:
  using State = typename Tally::State;
  using Entry = std::pair<Packed, State>;

  /// `pipe` gives a key and what `lifted` takes.
  template <class Pipe>
  static Groups<Packed, State> run(const Device& device, const Pipe& pipe, const Tally& tally) {
    ThreadGroups tables(TableShape::first(device, pipe.rows(), has_one_word), tally);
    const Buffer<Worker> workers(std::vector<Worker>(tables.shape_.workers));
    const Buffer<std::size_t> shared(2);
    const std::size_t claim = Tiles::on_threads(pipe.rows()).size;
    for (;;) {
      for_tiles<abi::cpu_only>(device, workers.size(), [=](std::size_t index) {
        Worker worker = workers[index];
        // When one stops the others do too, or they would go on with fewer threads.
        for (;;) {
          if (!tables.work(pipe, tables.table_of(index), worker)) atomic_store(shared[stopped], 1);
          if (atomic_load(shared[stopped]) != 0) break;
          worker.row = std::min(atomic_add(shared[claimed], claim), pipe.rows());
          worker.end = std::min(worker.row + claim, pipe.rows());
          if (worker.row == worker.end) break;
        }
        workers[index] = worker;
      });
      const HostView<std::size_t> counters = shared.write();
      if (std::exchange(counters[stopped], 0) == 0) break;
      tables.make_room(device, workers, counters[claimed], pipe.rows());
    }
    return tables.merge(device, workers);
  }

 private:
  static constexpr bool has_one_word = std::is_same_v<Packed, Key<1>>;

  enum Counter : std::uint8_t { claimed, stopped };

  ThreadGroups(const TableShape& shape, Tally tally)
      : shape_(shape),
        tally_(std::move(tally)),
        entries_(detail::unfilled<Cell<Entry>>(shape.workers * shape.capacity)),
        slots_(shape.workers * shape.slots) {}

  /// Where a worker's table starts.
  struct Table {
    std::size_t entry;
    std::size_t slot;
  };

  [[nodiscard]] Table table_of(std::size_t worker) const { return {worker * shape_.capacity, worker * shape_.slots}; }
  [[nodiscard]] Cell<Entry>* entry(Table table, std::size_t number) const {
    return entries_.data() + (table.entry + number);
  }
  [[nodiscard]] std::uint32_t* slot(Table table, std::uint64_t hashed) const {
    return slots_.data() + (table.slot + (hashed & (shape_.slots - 1)));
  }
  [[nodiscard]] std::uint64_t hash_of(const Packed& key) const {
    return hash(key, has_one_word ? shape_.multiplier : mixer);
  }
  [[nodiscard]] Packed key_of(const Cell<Entry>& entry) const { return thaw<Packed>(entry.first, heap_.bytes.data()); }

  /// Calls `found(entry)` if the table has the key. Else it calls `absent(slot, tag)`, where a slot that is taken
  /// means that there is none for the key.
  auto find(Table table, const Packed& key, std::uint64_t hashed, const auto& found, const auto& absent) const {
    const std::uint32_t tag = shape_.tagging.tag(hashed);
    // An empty slot, or another tag, gives a number past the end.
    std::size_t number = 0;
    const auto is_at = [&](std::size_t at) {
      number = (*slot(table, at) ^ tag) - std::size_t{1};
      return number < shape_.capacity && holds(entry(table, number)->first, key, heap_.bytes.data());
    };
    if (!is_at(hashed)) {
      std::size_t at = hashed;
      do {
        if (*slot(table, at) == 0 || (has_one_word && shape_.multiplier == 1)) return absent(*slot(table, at), tag);
      } while (!is_at(++at));
    }
    return found(*entry(table, number));
  }

  [[nodiscard]] bool add(Table table, Worker& worker, const Packed& key, std::uint64_t hashed,
                         const State& state) const {
    return find(
        table, key, hashed, [&](Cell<Entry>& known) { return tally_.merge(known.second, state), true; },
        [&](std::uint32_t& slot, std::uint32_t tag) {
          if constexpr (has_one_word) {
            worker.least = std::min(worker.least, key.words[0]);
            worker.most = std::max(worker.most, key.words[0]);
          }
          if (slot != 0 || worker.entries == shape_.capacity) return false;
          store(*entry(table, worker.entries), {freeze(key, heap_, worker.pen), state});
          if (HasText<Packed> && worker.pen.has_overrun(heap_)) return false;
          slot = tag | static_cast<std::uint32_t>(++worker.entries);
          return true;
        });
  }

  /// A key and its values, on their way into a table.
  template <class Values>
  struct Arrival {
    Packed key;
    Values values;
    std::uint64_t hashed;
  };

  [[nodiscard]] static bool is_far(const Worker& worker) {
    return worker.entries * sizeof(Cell<Entry>) > near_bytes / 2;
  }

  /// Returns how many of them fitted.
  template <class Values>
  [[nodiscard]] std::size_t add_all(Table table, Worker& worker, const Arrival<Values>* arrivals,
                                    std::size_t count) const {
    count = std::min(count, batch_rows);
    // Keys that come in order are close to each other in a table where they are their own hashes.
    if (is_far(worker) && count != 0 && arrivals[count - 1].hashed - arrivals[0].hashed > 16 * count) {
      for (std::size_t i = 0; i < count; ++i) dc_prefetch(slot(table, arrivals[i].hashed));
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t number = std::max(*slot(table, arrivals[i].hashed) & shape_.tagging.number_mask, 1U) - 1;
        const auto* bytes = reinterpret_cast<const char*>(entry(table, number));
        for (std::size_t line = 0; line < sizeof(Cell<Entry>); line += 64) dc_prefetch(bytes + line);
        if (64 % sizeof(Cell<Entry>) != 0) dc_prefetch(bytes + sizeof(Cell<Entry>) - 1);
      }
    }
    std::size_t i = 0;
    while (i < count && add(table, worker, arrivals[i].key, arrivals[i].hashed, lifted(tally_, arrivals[i].values)))
      ++i;
    return i;
  }

  /// Takes the rows that the worker has claimed, a batch at a time, and returns false if it had to stop. While the
  /// table is in the cache and has each key, they go straight in. From the first that does not, they queue up, but for
  /// strings that may not outlast their row.
  template <class Pipe>
  [[nodiscard]] bool work(const Pipe& pipe, Table table, Worker& worker) const {
    using Values = typename SecondOf<typename Pipe::Columns>::Type;
    Unfilled<Arrival<Values>, batch_rows> arrivals;
    Sieve sieve;
    for (; worker.row < worker.end; worker.row = std::min(worker.row + batch_rows, worker.end)) {
      std::size_t known = std::exchange(worker.added, 0);  // To be passed over.
      std::size_t added = known;
      std::size_t queued = 0;
      bool queues = known != 0 || is_far(worker);
      bool has_room = true;
      const auto flush = [&] {
        const std::size_t count = std::exchange(queued, 0);
        const std::size_t fitted = has_room ? add_all(table, worker, arrivals.data(), count) : 0;
        added += fitted;
        has_room = has_room && fitted == count;
      };
      const auto take = [&](const Packed& key, const Values& values) {
        const std::uint64_t hashed = hash_of(key);
        const auto merge = [&](Cell<Entry>& found) { return tally_.merge(found.second, lifted(tally_, values)), true; };
        if (!queues && find(table, key, hashed, merge, [](std::uint32_t, std::uint32_t) { return false; })) {
          ++added;
        } else if (queues = true; known != 0) {
          --known;
        } else {
          store(arrivals.data()[queued++ % batch_rows], {key, values, hashed});
          bool is_due = HasText<Values> || (Pipe::traits.expands && queued == batch_rows);
          if constexpr (HasText<Packed>) is_due |= key.may_borrow_row();
          if (is_due) flush();
        }
      };
      with_batch(pipe, sieve, worker.row, worker.end, [&](const auto& batch) { batch.run(pipe, take); });
      flush();
      if (!has_room) return worker.added = added, false;
    }
    return true;
  }

  /// Prefetches a slot of `table` for a loop over some entries, which is at `now`.
  void fetch_ahead(Table table, const Cell<Entry>* now, std::size_t left) const {
    constexpr std::size_t ahead = 24;
    if (left > ahead) dc_prefetch(slot(table, hash_of(key_of(now[ahead]))));
  }

  void make_room(const Device& device, const Buffer<Worker>& workers, std::size_t claims, std::size_t rows) {
    if (const std::size_t used = HasText<Packed> ? heap_.used.read()[0] : 0; used > heap_.bytes.size()) {
      const Buffer<char> larger = detail::unfilled<char>(4 * used);
      larger.slice(0, heap_.bytes.size()).copy_from(heap_.bytes);
      heap_.bytes = larger;
    }
    const TableShape shape = shape_.next(workers.read(), claims, rows, has_one_word);
    if (shape == shape_) return;
    const ThreadGroups old = *this;
    const bool moves = shape.capacity != shape_.capacity;
    shape_ = shape;
    if (moves) entries_ = detail::unfilled<Cell<Entry>>(shape.workers * shape.capacity);
    slots_ = Buffer<std::uint32_t>(shape.workers * shape.slots);
    for_tiles<abi::cpu_only>(device, shape.workers, [=, *this](std::size_t index) {
      const Table table = table_of(index);
      const Cell<Entry>* known = old.entry(old.table_of(index), 0);
      for (std::size_t number = 0, count = workers[index].entries; number < count; ++number) {
        if (moves) store(*entry(table, number), known[number]);
        fetch_ahead(table, known + number, count - number);
        const std::uint64_t hashed = hash_of(key_of(known[number]));
        std::size_t at = hashed;
        while (*slot(table, at) != 0) ++at;
        *slot(table, at) = shape_.tagging.tag(hashed) | static_cast<std::uint32_t>(number + 1);
      }
    });
  }

  /// The first worker that has a key takes the others' tallies for it.
  [[nodiscard]] Groups<Packed, State> merge(const Device& device, const Buffer<Worker>& workers) const {
    std::vector<std::size_t> counts;
    for (const Worker& worker : workers.read()) counts.push_back(worker.entries);
    while (counts.size() > 1 && counts.back() == 0) counts.pop_back();
    for (std::size_t owner = 0, last = counts.size() - 1; owner < last; ++owner) {
      const Tiles tiles = Tiles::on_threads(counts[owner], 1024);
      for_tiles<abi::cpu_only>(device, tiles.count(), [=, *this](std::size_t tile) {
        for (std::size_t other = owner + 1; other <= last; ++other) {
          for (std::size_t number = tiles.begin(tile); number < tiles.end(tile); ++number) {
            Cell<Entry>& own = *entry(table_of(owner), number);
            fetch_ahead(table_of(other), &own, tiles.end(tile) - number);
            const auto take = [&](Cell<Entry>& theirs) {
              tally_.merge(own.second, theirs.second), theirs.second.rows = 0;
            };
            if (own.second.rows != 0)
              find(table_of(other), key_of(own), hash_of(key_of(own)), take, [](std::uint32_t, std::uint32_t) {});
          }
        }
      });
      await(entries_);
    }
    return {stored<Entry>(entries_, heap_.bytes), Buffer(counts),
            static_cast<unsigned>(std::countr_zero(shape_.capacity)),
            ((counts.size() - 1) * shape_.capacity) + counts.back()};
  }

  TableShape shape_;
  Tally tally_;
  Buffer<Cell<Entry>> entries_;
  Buffer<std::uint32_t> slots_;
  Heap heap_ = Heap::empty<HasText<Packed>>();
};

}  // namespace dc::query
