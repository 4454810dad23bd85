#include "table/arrow_import.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "dotcompute/borrow.hpp"
#include "table/bits.hpp"
#include "table/errors.hpp"

namespace dc::table {
namespace {

using detail::converted;
using detail::reinterpret;
using detail::Text;

/// Some rows of an array.
struct Source {
  const ArrowArray& array;
  std::size_t first;  ///< In the buffers, so it includes the array's offset.
  std::size_t rows;
  const std::shared_ptr<const void>& owner;

  /// Arrow only recommends that a buffer be aligned, and a kernel needs it.
  template <class T>
  [[nodiscard]] Buffer<T> values(std::int64_t buffer, std::size_t offset, std::size_t count) const {
    if (count == 0) return {};
    if (buffer < 0 || buffer >= array.n_buffers || array.buffers[buffer] == nullptr) {
      refuse("its array lacks buffer {}", buffer);
    }
    const std::span bytes(static_cast<const std::byte*>(array.buffers[buffer]) + (offset * sizeof(T)),
                          count * sizeof(T));
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(T) == 0;
    return reinterpret<T>(is_aligned ? borrow(bytes, owner) : Buffer<std::byte>(bytes));
  }

  /// One for each row.
  template <class T>
  [[nodiscard]] Buffer<T> values() const {
    return values<T>(1, first, rows);
  }

  [[nodiscard]] Bits bits(std::int64_t buffer) const {
    if (rows == 0) return {};
    return {values<std::uint8_t>(buffer, first / 8, ((first % 8) + rows + 7) / 8), first % 8, rows};
  }

  [[nodiscard]] Bits present() const {
    if (rows == 0 || array.null_count == 0) return {};
    const bool is_uncounted = array.null_count < 0;
    return is_uncounted && (array.n_buffers == 0 || array.buffers[0] == nullptr) ? Bits() : bits(0);
  }
};

Buffer<std::byte> import_fixed(const Source& source, std::size_t width) {
  if (width == 1) return source.values<std::byte>();
  if (width == 2) return reinterpret<std::byte>(source.values<std::uint16_t>());
  if (width == 4) return reinterpret<std::byte>(source.values<std::uint32_t>());
  return reinterpret<std::byte>(source.values<std::uint64_t>(1, source.first * width / 8, source.rows * width / 8));
}

template <class Offset>
Strings import_offsets(const Source& source, Strings::Layout layout) {
  const Buffer<Offset> offsets = source.values<Offset>(1, source.first, source.rows + 1);
  const auto view = offsets.read();
  if (view.front() < 0 || view.back() < view.front()) {
    refuse("its strings run from offset {} to {}", view.front(), view.back());
  }
  const auto origin = static_cast<std::size_t>(view.front());
  const auto end = static_cast<std::size_t>(view.back());
  return Strings({.layout = layout,
                  .index = reinterpret<std::uint32_t>(offsets),
                  .bytes = source.values<char>(2, 0, end).slice(origin, end - origin),
                  .origin = origin});
}

Strings view_column(const Buffer<Text>& views, const Buffer<char>& heap) {
  return Strings({.layout = Strings::Layout::views, .index = reinterpret<std::uint32_t>(views), .bytes = heap});
}

/// Copies the data buffers into one heap, and points the views at it.
Strings join_heaps(const Source& source, std::span<const std::int64_t> sizes) {
  std::vector<std::size_t> starts{0};
  for (const std::int64_t size : sizes) starts.push_back(starts.back() + size);
  const auto heap = detail::unfilled<char>(starts.back());
  for (std::size_t n = 0; n < sizes.size(); ++n) {
    heap.slice(starts[n], sizes[n]).copy_from(source.values<char>(static_cast<std::int64_t>(2 + n), 0, sizes[n]));
  }
  const HostBits present(source.present());
  const Buffer<Text> views(source.rows);
  views.copy_from(source.values<Text>());
  std::size_t row = 0;
  for (Text& text : views.write()) {
    if (!present[row]) text = {};
    if (text.is_long()) {
      const std::size_t buffer = text.tail & UINT32_MAX;
      const std::size_t offset = text.tail >> 32U;
      if (buffer >= sizes.size() || starts[buffer] + offset + text.size() > starts[buffer + 1]) {
        refuse("the string in row {} lies outside its data buffer", row);
      }
      text.tail = Text::tail_for(starts[buffer] + offset);
    }
    ++row;
  }
  return view_column(views, heap);
}

/// The buffers are the nulls, the views, the data buffers and then their sizes.
Strings import_views(const Source& source) {
  const std::int64_t last = source.array.n_buffers - 1;
  if (last < 2) refuse("its array has {} buffers, and string views need at least 3", last + 1);
  const auto sizes = source.values<std::int64_t>(last, 0, last - 2).read();
  const auto address = [&](std::size_t n) { return reinterpret_cast<std::uintptr_t>(source.array.buffers[2 + n]); };
  for (std::size_t n = 1; n < sizes.size(); ++n) {
    const auto start = static_cast<std::int64_t>(n << Text::buffer_bits);
    if (address(n) != address(0) + start || start + sizes[n] > sizes[0]) return join_heaps(source, sizes);
  }
  return view_column(source.values<Text>(), source.values<char>(2, 0, sizes.empty() ? 0 : sizes[0]));
}

Strings import_strings(const Source& source, std::size_t width) {
  if (source.rows == 0) return {};
  if (width == sizeof(Text)) return import_views(source);
  return width == 4 ? import_offsets<std::int32_t>(source, Strings::Layout::offsets_32)
                    : import_offsets<std::int64_t>(source, Strings::Layout::offsets_64);
}

/// Arrow's type for a column that has only nulls says nothing of its values, so we take them for strings.
ColumnParts all_null(std::size_t rows) {
  const Strings empty({.index = Buffer<std::uint32_t>(rows + 1)});
  return detail::with_nulls(detail::parts_of(empty), {Buffer<std::uint8_t>((rows + 7) / 8), 0, rows});
}

ColumnParts import_plain(std::string_view format, const Source& source) {
  if (format == "n") return all_null(source.rows);
  const auto [type, width] = parse_format(format);
  ColumnParts column{.type = type, .rows = source.rows, .format = std::string(format)};
  if (type.kind == Kind::other) return column;
  const bool has_ticks = type.kind == Kind::decimal || type.kind == Kind::duration;
  if (type.kind == Kind::boolean) {
    column.bits = source.bits(1);
  } else if (type.kind == Kind::string) {
    column.strings = import_strings(source, width);
    column.format = format.ends_with('u') || format == "U" ? "u" : "z";
  } else if (type.kind == Kind::date && width == 8) {
    using Time = std::chrono::sys_time<std::chrono::milliseconds>;
    column =
        detail::parts_of(converted(source.values<Time>(), [](Time time) { return floor<std::chrono::days>(time); }));
  } else if (has_ticks && width == 4) {
    column = detail::parts_of(converted(source.values<std::int32_t>(), [](std::int64_t ticks) { return ticks; }));
    column.type = type;
  } else {
    column.fixed = import_fixed(source, width);
    column.width = width;
  }
  column.present = source.present();
  return column;
}

template <class Index>
Buffer<std::int32_t> narrowed_codes(const Source& source) {
  return converted(source.values<Index>(), [](Index index) {
    return std::in_range<std::int32_t>(index) ? static_cast<std::int32_t>(index) : -1;
  });
}

Buffer<std::int32_t> import_codes(std::string_view format, const Source& source) {
  switch (parse_format(format).type.kind) {
    case Kind::int8: return narrowed_codes<std::int8_t>(source);
    case Kind::uint8: return narrowed_codes<std::uint8_t>(source);
    case Kind::int16: return narrowed_codes<std::int16_t>(source);
    case Kind::uint16: return narrowed_codes<std::uint16_t>(source);
    case Kind::int32:
    case Kind::uint32: return source.values<std::int32_t>();
    case Kind::int64:
    case Kind::uint64: return narrowed_codes<std::int64_t>(source);
    default: refuse("its dictionary has indices of Arrow's type '{}', which is not an integer", format);
  }
}

/// Strings keep their dictionary. Other values are looked up.
ColumnParts look_up(const ColumnParts& entries, const Buffer<std::int32_t>& codes, const Bits& coded) {
  const std::size_t rows = codes.size();
  ColumnParts column{.type = entries.type, .rows = rows, .width = entries.width, .format = entries.format};
  if (entries.type.kind == Kind::other) return column;
  const auto code = codes.read();
  const HostBits has_code(coded);
  const auto entry = [&](std::size_t row) {
    const auto index = static_cast<std::size_t>(code.data()[row]);
    if (index >= entries.rows) refuse("row {} is outside its dictionary of {} values", row, entries.rows);
    return index;
  };
  const auto look_up_bits = [&](const Bits& bits) {
    const HostBits of_entry(bits);
    return make_bits(rows, [&](std::size_t row) { return has_code[row] && of_entry[entry(row)]; });
  };

  column.present = HostBits(entries.present).count_clear() == 0 ? coded : look_up_bits(entries.present);
  if (entries.type.kind == Kind::string) {
    column.strings = Strings::dictionary(codes, entries.strings);
  } else if (entries.type.kind == Kind::boolean) {
    column.bits = look_up_bits(entries.bits);
  } else {
    column.fixed = Buffer<std::byte>(rows * column.width);
    const auto from = entries.fixed.read();
    const auto to = column.fixed.write();
    for (std::size_t row = 0; row < rows; ++row) {
      if (has_code[row]) std::memcpy(&to[row * column.width], &from[entry(row) * column.width], column.width);
    }
  }
  return column;
}

}  // namespace

ColumnParts import_column(const ArrowSchema& schema, const ArrowArray& array, std::size_t skip, std::size_t count,
                          const std::shared_ptr<const void>& owner) {
  if (schema.format == nullptr) refuse("its schema has no format");
  if (count != 0 && (array.offset < 0 || std::cmp_less(array.length, skip + count))) {
    refuse("its array has {} rows at offset {}, and {} are needed", array.length, array.offset, skip + count);
  }
  const Source source{array, static_cast<std::size_t>(array.offset) + skip, count, owner};
  if (schema.dictionary == nullptr) return import_plain(schema.format, source);

  if (count != 0 && array.dictionary == nullptr) refuse("its schema has a dictionary and its array has none");
  const ArrowArray entries = count == 0 ? ArrowArray() : *array.dictionary;
  if (entries.length < 0 || entries.length > INT32_MAX) {
    refuse("its dictionary has {} values, and the most is {}", entries.length, INT32_MAX);
  }
  return look_up(import_column(*schema.dictionary, entries, 0, entries.length, owner),
                 import_codes(schema.format, source), source.present());
}

Bits import_present(const ArrowArray& array, const std::shared_ptr<const void>& owner) {
  return Source{array, static_cast<std::size_t>(array.offset), static_cast<std::size_t>(array.length), owner}.present();
}

}  // namespace dc::table
