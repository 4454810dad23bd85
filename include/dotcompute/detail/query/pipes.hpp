// A pipe is a source and the steps after it, as plain data that a kernel captures. Each has:
//
//   Columns                    The types that it gives.
//   rows()                     The number of its source's rows.
//   run(row, sink)             Calls `sink(columns...)` for all that one of those becomes. `row` is a number,
//                              `Sifted` or `Matched`. The columns last only for that call.
//   count(row)                 How often that would be.
//   sift(batch)                The rows that pass the steps up to the first that can expand them; see batches.hpp.
//   first_index()              The index of that step.
//   prefetch(row)              Of the source's columns.
//   slice(first, count)        The same steps on part of the source.
//   standalone(), bytes()      The same with each column made `standalone`, and the room that those take on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include "dotcompute/detail/query/batches.hpp"
#include "dotcompute/detail/query/standalone.hpp"
#include "dotcompute/detail/query/stored.hpp"

namespace dc::query {

/// What is known of a pipe or a step when it compiles.
struct Traits {
  bool drops = false;            ///< A row may become none.
  bool expands = false;          ///< A row may become several.
  bool chases = false;           ///< It follows strings or tables, which vectors do no faster than scalars.
  bool changes_matches = false;  ///< A step after the first that expands rows drops or expands them.

  [[nodiscard]] constexpr bool keeps_rows() const { return !drops && !expands; }
  /// Of these steps and then those.
  constexpr Traits operator|(Traits other) const {
    return {drops || other.drops, expands || other.expands, chases || other.chases,
            changes_matches || (expands && !other.keeps_rows())};
  }
};

/// The numbers from 0, as a column.
struct Counting {
  using value_type = std::int64_t;

  std::size_t first = 0;
  std::size_t rows = 0;

  [[nodiscard]] std::size_t size() const { return rows; }
  [[nodiscard]] Counting slice(std::size_t offset, std::size_t count) const { return {first + offset, count}; }
  value_type operator[](std::size_t row) const { return static_cast<value_type>(first + row); }
};

/// A buffer's element is read only where it is used.
template <class Column>
decltype(auto) element(const Column& column, std::size_t row) {
  if constexpr (detail::is_buffer<Column>) {
    return std::as_const(column.data()[row]);
  } else {
    return column[row];
  }
}

template <class Column>
void prefetch_element(const Column& column, std::size_t row) {
  if constexpr (detail::is_buffer<Column>) {
    dc_prefetch(column.data() + row);
  } else if constexpr (is_a<Column, Cells>) {
    prefetch_element(column.cells, row);
  } else if constexpr (is_a<Column, Nullable>) {
    prefetch_element(column.values, row);
  } else if constexpr (std::is_same_v<Column, Strings>) {
    const Strings::Parts& parts = column.parts();
    parts.is_dictionary ? prefetch_element(parts.codes, row)
                        : prefetch_element(parts.index, row * static_cast<std::size_t>(parts.layout));
  } else if constexpr (requires { column.stride; }) {
    prefetch_element(column.words, row * column.stride);
  }
}

template <class... Column>
struct Source {
  using Columns = List<typename Column::value_type...>;
  static constexpr Traits traits{.chases = (... || HasText<typename Column::value_type>)};

  std::tuple<Column...> columns;
  std::size_t size = std::get<0>(columns).size();
  bool is_fresh = false;  ///< These are all the rows of buffers that nobody else has.

  [[nodiscard]] std::size_t rows() const { return size; }

  void run(auto row, const auto& sink) const {
    with_indices<sizeof...(Column)>([&]<std::size_t... I> { sink(element(std::get<I>(columns), row_of(row))...); });
  }
  [[nodiscard]] std::size_t count(auto /*row*/) const { return 1; }

  [[nodiscard]] Batch<true> sift(const Batch<true>& batch) const { return batch; }
  void prefetch(std::size_t row) const {
    with_indices<sizeof...(Column)>([&]<std::size_t... I> { (..., prefetch_element(std::get<I>(columns), row)); });
  }

  [[nodiscard]] Source slice(std::size_t first, std::size_t count) const {
    return std::apply([&](const Column&... each) { return Source{{each.slice(first, count)...}}; }, columns);
  }
  [[nodiscard]] Source standalone() const {
    return std::apply([](const Column&... each) { return Source{{query::standalone(each)...}}; }, columns);
  }
  [[nodiscard]] std::size_t bytes() const {
    return std::apply([](const Column&... each) { return (... + bytes_of(each)); }, columns);
  }
};

template <class... Column>
Source<Column...> source(Column... columns) {
  return {{std::move(columns)...}};
}

/// `f(columns...)` for a row that becomes at most one, or `otherwise` if it becomes none.
template <class T, class Pipe>
T answer_for(const Pipe& pipe, auto row, T otherwise, const auto& f) {
  pipe.run(row, [&](const auto&... columns) { otherwise = f(columns...); });
  return otherwise;
}

/// A step has `traits`, `Columns<Input>` and `apply(sink, columns...)`. One that drops rows has `admits(columns...)`.
template <class Before, class Step>
struct Then {
  using Columns = typename Step::template Columns<typename Before::Columns>;
  static constexpr Traits traits = Before::traits | Step::traits;
  static constexpr bool sifts = Step::traits.drops && !Before::traits.expands;

  Before before;
  Step step;

  [[nodiscard]] std::size_t rows() const { return before.rows(); }

  template <class Row>
  void run(Row row, const auto& sink) const {
    if constexpr (sifts && IsSifted<Row>) {
      before.run(row, sink);
    } else {
      before.run(row, [&](const auto&... columns) { step.apply(sink, columns...); });
    }
  }

  template <class Row>
  [[nodiscard]] std::size_t count(Row row) const {
    if constexpr (!Step::traits.drops || (sifts && IsSifted<Row>)) {
      return before.count(row);
    } else {
      std::size_t count = 0;
      run(row, [&](const auto&...) { ++count; });
      return count;
    }
  }

  [[nodiscard]] auto sift(const Batch<true>& batch) const {
    if constexpr (sifts) {
      const auto admits = [&](const auto&... columns) { return step.admits(columns...); };
      return before.sift(batch).keep([&](Sifted row) { return answer_for(before, row, false, admits); });
    } else {
      return before.sift(batch);
    }
  }
  [[nodiscard]] const auto& first_index() const { return before.first_index(); }
  void prefetch(std::size_t row) const { before.prefetch(row); }

  [[nodiscard]] Then slice(std::size_t first, std::size_t count) const { return {before.slice(first, count), step}; }
  [[nodiscard]] Then standalone() const { return {before.standalone(), step}; }
  [[nodiscard]] std::size_t bytes() const { return before.bytes(); }
};

template <class Before, class Step>
Then<Before, Step> then(Before before, Step step) {
  return {std::move(before), std::move(step)};
}

template <class Predicate>
struct Where {
  template <class Input>
  using Columns = Input;
  static constexpr Traits traits{.drops = true};

  Predicate predicate;

  [[nodiscard]] bool admits(const auto&... columns) const { return static_cast<bool>(predicate(columns...)); }
  void apply(const auto& sink, const auto&... columns) const {
    if (admits(columns...)) sink(columns...);
  }
};

/// Gives one column, whatever its type.
template <class F>
struct Map {
  template <class Input>
  using Columns = List<Result<F, Input>>;
  static constexpr Traits traits{};

  F f;

  template <class... T>
  void apply(const auto& sink, const T&... columns) const {
    sink(Result<F, List<T...>>(f(columns...)));
  }
};

template <class Input>
struct SpreadOf {
  using Type = Input;
};
template <class... T>
struct SpreadOf<List<std::tuple<T...>>> {
  using Type = List<T...>;
};

/// Turns a tuple into a column for each of its parts.
struct Spread {
  template <class Input>
  using Columns = typename SpreadOf<Input>::Type;
  static constexpr Traits traits{};

  template <class T>
  void apply(const auto& sink, const T& value) const {
    if constexpr (is_a<T, std::tuple>) {
      std::apply(sink, value);
    } else {
      sink(value);
    }
  }
};

template <class Pipe, class F>
auto map(Pipe pipe, F f) {
  return then(std::move(pipe), Map<F>{std::move(f)});
}
template <class Pipe, class F>
auto select(Pipe pipe, F f) {
  return then(map(std::move(pipe), std::move(f)), Spread{});
}
template <class Pipe, class Predicate>
auto where(Pipe pipe, Predicate predicate) {
  return then(std::move(pipe), Where<Predicate>{std::move(predicate)});
}

/// `use(f(columns...))` for a row of a pipe that keeps its rows. A string may lie in the row, which lasts only that
/// long.
template <class Pipe, class F, class Use>
auto with_value(const Pipe& pipe, std::size_t row, const F& f, const Use& use) {
  static_assert(Pipe::traits.keeps_rows());
  using Value = Result<F, typename Pipe::Columns>;
  std::optional<Result<Use, List<Value>>> result;
  pipe.run(row, [&](const auto&... columns) { result.emplace(use(Value(f(columns...)))); });
  return *result;
}

/// Takes a column of row numbers to those rows of `rows`.
template <class Rows>
struct Gather {
  template <class Input>
  using Columns = typename Rows::Columns;
  static constexpr Traits traits{.chases = true};

  Rows rows;

  void apply(const auto& sink, std::size_t row) const { rows.run(row, sink); }
};

/// The rows of `rows` whose numbers `numbers` gives.
template <class Numbers, class Rows>
Then<Numbers, Gather<Rows>> gather(Numbers numbers, Rows rows) {
  return {std::move(numbers), {std::move(rows)}};
}

}  // namespace dc::query
