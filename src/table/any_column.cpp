#include "dotcompute/table/any_column.hpp"

#include <mutex>

#include "table/bits.hpp"
#include "table/column_type.hpp"
#include "table/decimals.hpp"
#include "table/errors.hpp"

namespace dc {

using table::ColumnParts;
using table::HostBits;
using table::Kind;
using table::refuse;

ColumnParts detail::parts_of(const Bits& column) {
  return {.type = {Kind::boolean}, .rows = column.size(), .bits = column};
}

ColumnParts detail::parts_of(const Strings& column) {
  return {.type = {Kind::string}, .rows = column.size(), .strings = column};
}

ColumnParts detail::parts_of(const Buffer<bool>& column) {
  const auto values = column.read();
  return parts_of(table::pack_bits(values));
}

ColumnParts detail::with_nulls(ColumnParts parts, const Bits& present) {
  if (present.size() == 0) return parts;
  if (present.size() != parts.rows) {
    refuse("a nullable column has {} values but {} bits to say which are present", parts.rows, present.size());
  }
  if (parts.present.size() == 0) {
    parts.present = present;
  } else {
    const HostBits inner(parts.present);
    const HostBits outer(present);
    parts.present = table::make_bits(parts.rows, [&](std::size_t row) { return inner[row] && outer[row]; });
  }
  return parts;
}

/// What takes a pass over the data is found when it is first needed, and kept.
struct AnyColumn::State {
  ColumnParts parts;
  std::mutex mutex;
  std::optional<std::size_t> null_count;
  bool fits_64_bits = false;
};

AnyColumn::AnyColumn(ColumnParts parts) : state_(std::make_shared<State>()) { state_->parts = std::move(parts); }

const ColumnParts& AnyColumn::parts() const { return state_->parts; }

std::size_t AnyColumn::null_count() const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->null_count) state_->null_count = HostBits(parts().present).count_clear();
  return *state_->null_count;
}

AnyColumn AnyColumn::slice(std::size_t offset, std::size_t count) const {
  if (offset > size() || count > size() - offset) detail::throw_bad_slice(offset, count, size());
  ColumnParts part = parts();
  part.rows = count;
  part.fixed = part.fixed.slice(offset * part.width, count * part.width);
  if (part.type.kind == Kind::boolean) part.bits = part.bits.slice(offset, count);
  if (part.type.kind == Kind::string) part.strings = part.strings.slice(offset, count);
  if (part.present.size() != 0) part.present = part.present.slice(offset, count);
  return AnyColumn(std::move(part));
}

void AnyColumn::expect(ColumnType wanted, bool is_optional, std::string_view name) const {
  const auto subject = [&] { return name.empty() ? "the column" : fmt::format("column '{}'", name); };
  const auto fitting = [&] {
    return null_count() == 0 ? table::cpp_name(type()) : fmt::format("std::optional<{}>", table::cpp_name(type()));
  };
  if (type().kind == Kind::other) {
    refuse("{} has the type {}, which DotCompute cannot read; the other columns can be used", subject(),
           table::type_name(parts()));
  }
  if (type() != wanted) {
    refuse("{} has the type {}, not {}; ask for {}", subject(), to_string(type()), to_string(wanted), fitting());
  }
  if (!is_optional && null_count() != 0) {
    refuse("{} is null in {} of its {} rows; ask for {}", subject(), null_count(), size(), fitting());
  }
  if (type().kind != Kind::decimal) return;
  const std::scoped_lock lock(state_->mutex);
  if (state_->fits_64_bits) return;
  if (const auto row = table::first_wide_row(parts())) {
    refuse("{} has a decimal in row {} that does not fit in 64 bits; give it a smaller scale or make it a float64",
           subject(), *row);
  }
  state_->fits_64_bits = true;
}

}  // namespace dc
