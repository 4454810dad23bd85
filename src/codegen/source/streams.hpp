#pragma once

#include <map>

#include "ir/builder.hpp"

namespace dc::source {

/// Turns a thread's accesses at constant offsets from one index into wide ones. It remembers what it has loaded, and
/// holds stores back. No written root may overlap another.
class Streams {
 public:
  /// Values of one size, at byte offsets from `index * scale` in a root. That address is a multiple of `alignment`.
  struct Stream {
    std::uint32_t root;
    ir::Node* index;
    std::uint64_t scale;
    std::uint64_t alignment;
    std::int64_t value_bytes;

    bool operator==(const Stream&) const = default;
  };

  /// Offsets in a stream.
  struct Span {
    std::int64_t begin;
    std::int64_t end;
  };

  explicit Streams(ir::Builder& b) : b_(b) {}

  /// `readable` holds the value, and is in range.
  ir::Node* load(const Stream& stream, std::int64_t offset, ir::Type type, Span readable);
  void store(const Stream& stream, std::int64_t offset, ir::Node* value);

  /// Comes before any other access to a root.
  void prepare(std::uint32_t root, bool writes, const Stream* except = nullptr);
  /// Emits the stores that are left.
  void finish();

 private:
  struct State {
    Stream stream;
    std::map<std::int64_t, ir::Node*> known{};
    std::map<std::int64_t, ir::Node*> unwritten{};
  };

  State& state(const Stream& stream);
  void write(State& state);

  ir::Builder& b_;
  std::vector<State> states_;
};

}  // namespace dc::source
