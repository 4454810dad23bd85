// Two kinds of argument: one that changes without a new recording, and one that is compiled in.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "dotcompute/buffer.hpp"

namespace dc {

/// A shared handle to one value that lives where buffers do, so each run of a graph sees its latest state.
template <class T>
class Value {
 public:
  Value() = default;
  explicit Value(const T& value) { set(value); }

  /// In a kernel, which may write it too.
  T& operator*() const { return buffer_[0]; }
  T* operator->() const { return &buffer_[0]; }

  // On the host. Both wait for the launches that they conflict with.
  void set(const T& value) const { buffer_.copy_from(std::span(&value, 1)); }
  [[nodiscard]] T get() const { return buffer_.read()[0]; }

  /// Its one element.
  [[nodiscard]] const Buffer<T>& buffer() const noexcept { return buffer_; }

 private:
  Buffer<T> buffer_{1};
};

namespace detail {

/// The plugin notes where each of these lies among a kernel's arguments.
template <class T>
struct Marked {
  T value;
};

}  // namespace detail

/// An argument that the kernel is compiled again for, in the background, with the value as a constant. Of a buffer or
/// a view that means its sizes and strides.
template <class T>
class Constant {
 public:
  Constant(T value) : marked_{std::move(value)} {}

  const T& operator*() const noexcept { return marked_.value; }
  const T* operator->() const noexcept { return &marked_.value; }
  operator const T&() const noexcept { return marked_.value; }

 private:
  detail::Marked<T> marked_;
};

/// Counts since the program began.
struct SpecialisationStats {
  std::size_t compiled = 0;  ///< Versions, whether from the compiler or the disk cache.
  std::size_t failed = 0;
  std::size_t launches = 0;  ///< That ran such a version.
  std::size_t refused = 0;   ///< Launches that had new values for a kernel that was at its cap.
};

/// A kernel gets this many versions on each device. Launches with further values run its general code.
inline constexpr std::size_t max_specialisations = 16;

[[nodiscard]] SpecialisationStats specialisation_stats();

/// Blocks until the versions that launches have asked for are ready.
void wait_for_specialisations();

}  // namespace dc
