// Tables to and from any library that speaks Arrow's C data and stream interfaces. docs/tables.md says what is copied.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "dotcompute/table.hpp"  // IWYU pragma: export

// Arrow fixes these structs, and the guards that let several libraries declare them.
extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

// NOLINTBEGIN(modernize-macro-to-enum)
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4
// NOLINTEND(modernize-macro-to-enum)

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

#endif
}

namespace dc {

/// Takes over a record batch, which is an array of structs, even if it throws. The table borrows the array's buffers,
/// and releases it when the last column that does so has gone.
[[nodiscard]] Table from_arrow(ArrowSchema* schema, ArrowArray* array);

/// Takes over a stream and reads all of it. One batch is borrowed, and several are copied into one table.
[[nodiscard]] Table from_arrow(ArrowArrayStream* stream);

/// Takes over a stream, and borrows its batches one by one. One thread at a time may use it.
class ArrowReader {
 public:
  explicit ArrowReader(ArrowArrayStream* stream);

  /// Nothing at the end. A table may outlive the reader.
  [[nodiscard]] std::optional<Table> next();
  /// The batches that are left, as one table. It has the columns even if there are no rows.
  [[nodiscard]] Table rest();

 private:
  std::shared_ptr<ArrowArrayStream> stream_;
  std::shared_ptr<ArrowSchema> schema_;
};

/// Waits for the table's buffers and fills in a record batch, which the caller must release. Until then it keeps the
/// buffers alive, with a view open on each. If it throws, there is nothing to release.
void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* array);

/// The same, as a stream of one batch.
void to_arrow(const Table& table, ArrowArrayStream* stream);

}  // namespace dc
