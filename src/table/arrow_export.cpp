#include <cerrno>
#include <list>
#include <utility>
#include <vector>

#include "dotcompute/arrow.hpp"
#include "table/bits.hpp"
#include "table/column_type.hpp"
#include "table/decimals.hpp"
#include "table/errors.hpp"
#include "table/host_strings.hpp"

namespace dc {
namespace {

using table::ColumnParts;
using table::Kind;

/// An array and its schema, before they are put in Arrow's structs. It keeps the buffers alive and on the host.
struct Node {
  std::string format{};
  std::string name{};
  std::size_t rows = 0;
  std::size_t null_count = 0;
  std::vector<const void*> buffers{};
  std::vector<HostView<const std::byte>> views{};
  std::vector<std::shared_ptr<Node>> children{};
  std::shared_ptr<Node> dictionary{};

  /// Some consumers refuse a null pointer even for no bytes, or read the first offset of no strings.
  template <class T>
  const std::byte* open(const Buffer<T>& buffer) {
    alignas(64) static constexpr std::int64_t zero = 0;
    if (buffer.empty()) return reinterpret_cast<const std::byte*>(&zero);
    return views.emplace_back(detail::reinterpret<std::byte>(buffer).read()).data();
  }

  template <class T>
  void add(const Buffer<T>& buffer) {
    buffers.push_back(open(buffer));
  }

  /// An array has one offset for all of its buffers, so the bits must start where the values do.
  void add(const Bits& bits) {
    const table::HostBits host(bits);
    add(bits.first % 8 == 0 ? bits.slice(0, bits.size()).bytes
                            : table::make_bits(bits.size(), [&](std::size_t row) { return host[row]; }).bytes);
  }
};

void add_heap(Node& node, const Buffer<char>& heap) {
  const std::byte* start = node.open(heap);
  std::vector<std::int64_t> sizes;
  for (std::size_t offset = 0; offset < heap.size(); offset += std::size_t{1} << detail::Text::buffer_bits) {
    node.buffers.push_back(start + offset);
    sizes.push_back(static_cast<std::int64_t>(heap.size() - offset));
  }
  node.add(Buffer<std::int64_t>(sizes));
}

/// Arrow's data buffer starts at offset 0. If there is no memory there, the offsets move instead.
template <class Offset>
void add_offsets(Node& node, const Strings::Parts& parts) {
  const auto offsets = detail::reinterpret<Offset>(parts.index);
  const auto origin = static_cast<Offset>(parts.origin);
  const bool has_start = origin == 0 || (!parts.bytes.empty() && parts.bytes.handle().offset_bytes >= origin);
  node.add(has_start ? offsets : detail::converted(offsets, [&](Offset offset) { return offset - origin; }));
  node.buffers.push_back(node.open(parts.bytes) - (has_start ? origin : 0));
}

void add_strings(Node& node, const Strings& strings, bool is_binary) {
  const Strings::Parts& parts = strings.parts();
  if (parts.is_dictionary) {
    const Strings entries = table::entries_of(strings);
    node.format = "i";
    node.add(parts.codes);
    node.dictionary = std::make_shared<Node>(Node{.rows = entries.size(), .buffers = {nullptr}});
    add_strings(*node.dictionary, entries, is_binary);
  } else if (parts.layout == Strings::Layout::views) {
    node.format = is_binary ? "vz" : "vu";
    node.add(parts.index);
    add_heap(node, parts.bytes);
  } else if (parts.layout == Strings::Layout::offsets_32) {
    node.format = is_binary ? "z" : "u";
    add_offsets<std::uint32_t>(node, parts);
  } else {
    node.format = is_binary ? "Z" : "U";
    add_offsets<std::uint64_t>(node, parts);
  }
}

Node export_column(const std::string& name, const AnyColumn& column) {
  const Kind kind = column.type().kind;
  if (kind == Kind::other) {
    table::refuse("column '{}' has the type {}, which DotCompute does not keep; leave it out with select", name,
                  table::type_name(column.parts()));
  }
  const ColumnParts parts = kind == Kind::decimal ? table::within_arrow_precision(column.parts()) : column.parts();
  Node node{.format = parts.format.empty() ? detail::arrow_format(parts.type) : parts.format,
            .name = name,
            .rows = parts.rows,
            .null_count = column.null_count()};
  if (node.null_count == 0) {
    node.buffers.push_back(nullptr);
  } else {
    node.add(parts.present);
  }
  if (kind == Kind::string) {
    add_strings(node, parts.strings, parts.format == "z");
  } else if (kind == Kind::boolean) {
    node.add(parts.bits);
  } else {
    node.add(parts.fixed);
  }
  return node;
}

std::shared_ptr<Node> export_table(const Table& table) {
  Node batch{.format = "+s", .rows = table.rows(), .buffers = {nullptr}};
  for (const auto& [name, column] : table.columns()) {
    batch.children.push_back(std::make_shared<Node>(export_column(name, column)));
  }
  return std::make_shared<Node>(std::move(batch));
}

/// The `private_data` of an `ArrowSchema` or an `ArrowArray`. A consumer may move a child out and keep it for longer
/// than its parent, so each has its own.
template <class Struct>
struct Owner {
  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    for (Struct& part : parts) {
      if (part.release != nullptr) part.release(&part);
    }
  }

  std::list<Struct> parts;  ///< The children and the dictionary.
  std::vector<Struct*> children;
  std::string format, name;    ///< Of a schema.
  std::shared_ptr<Node> node;  ///< Of an array.
};

template <class Data, class Struct>
void release(Struct* exported) {
  delete static_cast<Data*>(exported->private_data);
  exported->release = nullptr;
}

void describe(ArrowSchema& schema, Owner<ArrowSchema>& owner, const std::shared_ptr<Node>& node) {
  schema.format = (owner.format = node->format).c_str();
  schema.name = (owner.name = node->name).c_str();
  schema.flags = node->format == "+s" ? 0 : ARROW_FLAG_NULLABLE;
}

void describe(ArrowArray& array, Owner<ArrowArray>& owner, const std::shared_ptr<Node>& node) {
  owner.node = node;
  array.length = static_cast<std::int64_t>(node->rows);
  array.null_count = static_cast<std::int64_t>(node->null_count);
  array.n_buffers = std::ssize(node->buffers);
  array.buffers = node->buffers.data();
}

template <class Struct>
Struct to_struct(const std::shared_ptr<Node>& node) {
  auto owner = std::make_unique<Owner<Struct>>();
  Struct result{};
  describe(result, *owner, node);
  for (const auto& child : node->children)
    owner->children.push_back(&owner->parts.emplace_back(to_struct<Struct>(child)));
  if (node->dictionary) result.dictionary = &owner->parts.emplace_back(to_struct<Struct>(node->dictionary));
  result.n_children = std::ssize(owner->children);
  result.children = owner->children.data();
  result.release = release<Owner<Struct>>;
  result.private_data = owner.release();
  return result;
}

struct OneBatch {
  std::shared_ptr<Node> batch;
  bool is_read = false;
};

/// No exception may reach the consumer, which may be C.
template <class Struct>
int give(ArrowArrayStream* stream, Struct* result) noexcept try {
  OneBatch& state = *static_cast<OneBatch*>(stream->private_data);
  const bool is_at_end = std::same_as<Struct, ArrowArray> && std::exchange(state.is_read, true);
  *result = is_at_end ? Struct() : to_struct<Struct>(state.batch);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

}  // namespace

void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* array) {
  if (schema == nullptr || array == nullptr) table::refuse("to_arrow: the {} is null", schema ? "array" : "schema");
  const std::shared_ptr<Node> batch = export_table(table);
  *schema = to_struct<ArrowSchema>(batch);
  *array = to_struct<ArrowArray>(batch);
}

void to_arrow(const Table& table, ArrowArrayStream* stream) {
  if (stream == nullptr) table::refuse("to_arrow: the stream is null");
  *stream = {.get_schema = give<ArrowSchema>,
             .get_next = give<ArrowArray>,
             .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
             .release = release<OneBatch>,
             .private_data = new OneBatch{export_table(table)}};
}

}  // namespace dc
