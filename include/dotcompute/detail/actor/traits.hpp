// What an actor's type says about its family.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "dotcompute/detail/actor/handlers.hpp"
#include "dotcompute/detail/actor/layout.hpp"
#include "dotcompute/detail/values.hpp"
#include "dotcompute/item.hpp"

namespace dc::actor {

inline constexpr std::size_t most_message_bytes = std::size_t{4} << 10U;
inline constexpr std::size_t most_state_bytes = std::size_t{64} << 10U;

/// How many words a message or a reply takes.
template <class M>
consteval std::uint32_t message_words() {
  static_assert(detail::PlainBytes<M> && !std::is_pointer_v<M> && !std::is_array_v<M>,
                "a message or a reply travels as bytes, so it must be plain data; use numbers, std::array, "
                "dc::Address and structs of those");
  static_assert(sizeof(M) <= most_message_bytes,
                "a message or a reply can have 4 KiB at most; split it, or send an index into the family's Shared");
  return words_of<M>;
}

template <class M>
consteval std::string_view spelling() {
  return __PRETTY_FUNCTION__;
}

/// Another file can have a type of the same name, which Clang's RTTI does not tell apart either.
template <class M>
inline constexpr bool is_own_to_its_file = spelling<M>().find("(anonymous namespace)") != std::string_view::npos ||
                                           spelling<M>().find("{anonymous}") != std::string_view::npos;

/// Kernels have no RTTI, so a topic knows a type by its name and size.
template <class M>
consteval Word type_key() {
  Word key = sizeof(M);
  for (const std::string_view text : {spelling<M>(), std::string_view(is_own_to_its_file<M> ? __BASE_FILE__ : "")}) {
    for (const char c : text) key = (key ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return key;
}

struct MessageType {
  const std::type_info* id;  ///< Null without RTTI. Two compilers agree on this, but not on keys.
  Word key;
  std::size_t size_bytes;  ///< 0 for an empty struct.
  bool needs_key = false;

  friend bool operator==(const MessageType& a, const MessageType& b) {
    if (a.id == nullptr || b.id == nullptr) return a.key == b.key;
    return *a.id == *b.id && (!a.needs_key || a.key == b.key);
  }
};

template <class M>
inline constexpr MessageType message_type{detail::type_info_of<M>().id, type_key<M>(),
                                          message_words<M>() == 0 ? 0 : sizeof(M), is_own_to_its_file<M>};

template <class T>
std::array<Word, words_of<T>> to_words(const T& value) {
  std::array<Word, words_of<T>> words{};
  if constexpr (words_of<T> != 0) __builtin_memcpy(words.data(), static_cast<const void*>(&value), sizeof value);
  return words;
}

/// `T` need not have a default constructor.
template <class T>
T from_bytes(const void* bytes) {
  union Raw {
    Raw() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
    T value;
  } raw;
  if constexpr (words_of<T> != 0) __builtin_memcpy(static_cast<void*>(&raw.value), bytes, sizeof(T));
  return raw.value;
}

template <class M, class... Listed>
consteval std::uint32_t find_kind(Messages<Listed...> /*list*/) {
  std::uint32_t kind = 0;
  return (... || (++kind, std::is_same_v<M, Listed>)) ? kind : 0;
}

template <class A, class M>
consteval std::uint32_t kind_of() {
  constexpr std::uint32_t kind = find_kind<M>(typename A::Messages{});
  static_assert(kind != 0, "the receiving actor does not list this message; add it to its dc::Messages<...>");
  return kind;
}

template <class A, class... M>
consteval std::uint32_t find_slot_words(Messages<M...> /*list*/) {
  static_assert(sizeof...(M) >= 1 && sizeof...(M) <= 255, "an actor lists from 1 to 255 messages");
  const bool may_be_asked = (... || !std::is_void_v<ReplyTo<A, M>>);
  return 1 + std::max({message_words<M>()...}) + (may_be_asked ? words_of<Asker> : 0);
}

template <class A>
consteval std::uint32_t slot_words() {
  return find_slot_words<A>(typename A::Messages{});
}

struct NoShared {};

template <class A>
struct SharedType : std::type_identity<NoShared> {};
template <class A>
  requires requires { typename A::Shared; }
struct SharedType<A> : std::type_identity<typename A::Shared> {};
template <class A>
using SharedOf = typename SharedType<A>::type;

template <class A>
concept RentsBlocks = requires { typename A::Blocks; };

/// Room for any type of a list.
template <class List>
struct Cell;
template <class... T>
struct Cell<Blocks<T...>> {
  static_assert((... && detail::PlainBytes<T>), "a block is copied as bytes, so it must be plain data");

  template <class U>
  static constexpr bool holds = (... || std::is_same_v<U, T>);

  alignas(Word) alignas(T...) std::array<Word, std::max({std::uint32_t{1}, words_of<T>...})> words;
};

template <class A>
struct CellType : std::type_identity<Cell<Blocks<>>> {};
template <RentsBlocks A>
struct CellType<A> : std::type_identity<Cell<typename A::Blocks>> {};
template <class A>
using CellOf = typename CellType<A>::type;

/// The argument block of each of a family's kernels.
template <class A>
struct Arguments {
  Memory memory;
  Buffer<A> states;
  Buffer<CellOf<A>> cells;  ///< Two for each block: its value, and what a failed handler puts back.
  SharedOf<A> shared;
};

}  // namespace dc::actor
