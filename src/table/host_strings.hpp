#pragma once

#include <cstddef>
#include <string_view>

#include "dotcompute/columns/strings.hpp"
#include "table/errors.hpp"

namespace dc::table {

/// A dictionary's distinct strings, or else the column itself.
inline Strings entries_of(const Strings& strings) {
  const Strings::Parts& parts = strings.parts();
  return Strings({.layout = parts.layout, .index = parts.index, .bytes = parts.bytes, .origin = parts.origin});
}

/// Reads single strings in place. A null row may hold anything, so do not read one.
class HostStrings {
 public:
  explicit HostStrings(const Strings& strings)
      : index_(strings.parts().index.read()),
        bytes_(strings.parts().bytes.read()),
        codes_(strings.parts().codes.read()),
        entries_({.layout = strings.parts().layout,
                  .index = addressed(index_),
                  .bytes = addressed(bytes_),
                  .origin = strings.parts().origin}),
        entry_count_(entries_.size()) {}

  /// The row's place in `entries_of` the column.
  [[nodiscard]] std::size_t entry(std::size_t row) const {
    if (codes_.empty()) return row;
    const std::int32_t code = codes_.data()[row];
    if (static_cast<std::size_t>(code) >= entry_count_) {
      refuse("row {} has the code {}, but its dictionary has {} strings", row, code, entry_count_);
    }
    return code;
  }
  std::string_view operator[](std::size_t row) const { return entries_[entry(row)]; }

 private:
  /// A handle such as a kernel gets, so that the column's own `[]` decodes it.
  template <class T>
  static Buffer<T> addressed(const HostView<const T>& view) {
    return Buffer<T>(detail::Handle<T>{.data = const_cast<T*>(view.data()), .size = view.size()});
  }

  HostView<const std::uint32_t> index_;
  HostView<const char> bytes_;
  HostView<const std::int32_t> codes_;
  Strings entries_;
  std::size_t entry_count_;
};

}  // namespace dc::table
