#include "codegen/source/streams.hpp"

#include <algorithm>
#include <numeric>

namespace dc::source {

using namespace ir;

namespace {

/// The widest aligned part of `within` that holds the value at `offset`.
Streams::Span widest_part(const Streams::Stream& stream, std::int64_t offset, Streams::Span within) {
  for (auto bytes = static_cast<std::int64_t>(stream.alignment); bytes > stream.value_bytes; bytes /= 2) {
    const std::int64_t begin = offset & -bytes;
    if (begin >= within.begin && begin + bytes <= within.end) return {begin, begin + bytes};
  }
  return {offset, offset + stream.value_bytes};
}

Access access_at(const Streams::Stream& stream, std::int64_t offset) {
  const auto bits = static_cast<std::uint64_t>(offset);
  return {stream.root, stream.scale, bits, std::gcd(bits, stream.alignment)};
}

}  // namespace

Streams::State& Streams::state(const Stream& stream) {
  const auto found = std::ranges::find(states_, stream, &State::stream);
  return found != states_.end() ? *found : states_.emplace_back(State{stream});
}

Node* Streams::load(const Stream& stream, std::int64_t offset, Type type, Span readable) {
  prepare(stream.root, false, &stream);
  std::map<std::int64_t, Node*>& known = state(stream).known;
  if (!known.contains(offset)) {
    const Span part = widest_part(stream, offset, readable);
    Node* wide = b_.emit({.op = Op::LoadWide, .access = access_at(stream, part.begin)}, {stream.index});
    for (std::int64_t at = part.begin; at < part.end; at += stream.value_bytes) {
      known.try_emplace(at, b_.function().add_result(wide, type));
    }
  }
  return b_.bitcast(known.at(offset), type);
}

void Streams::store(const Stream& stream, std::int64_t offset, Node* value) {
  prepare(stream.root, true, &stream);
  State& own = state(stream);
  own.known[offset] = own.unwritten[offset] = value;
}

void Streams::prepare(std::uint32_t root, bool writes, const Stream* except) {
  for (State& other : states_) {
    if (other.stream.root != root || (except != nullptr && other.stream == *except)) continue;
    write(other);
    if (writes) other.known.clear();
  }
}

void Streams::finish() {
  for (State& each : states_) write(each);
}

void Streams::write(State& state) {
  const Stream& stream = state.stream;
  while (!state.unwritten.empty()) {
    const auto [first, first_value] = *state.unwritten.begin();
    Span run{first, first};
    while (state.unwritten.contains(run.end)) run.end += stream.value_bytes;
    std::vector<Node*> operands{stream.index};
    for (std::int64_t at = first; at < widest_part(stream, first, run).end; at += stream.value_bytes) {
      operands.push_back(b_.bitcast(state.unwritten.extract(at).mapped(), first_value->type));
    }
    b_.emit({.op = Op::Store, .access = access_at(stream, first)}, std::move(operands));
  }
}

}  // namespace dc::source
