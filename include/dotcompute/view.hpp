#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/index.hpp"
#include "dotcompute/extent.hpp"

namespace dc {

namespace detail {

/// Throws unless every element of the view lies in a buffer of `size` elements.
void check_view(std::span<const std::size_t> extents, std::span<const std::size_t> strides, std::size_t size);

template <std::size_t>
using IndexOnAxis = Index;

template <std::size_t Axis>
inline constexpr char axis_name[] = {  // NOLINT(modernize-avoid-c-arrays): the compiler reads it as a C string.
    'a', 'x', 'i', 's', ' ', '0' + Axis, ' ', 'o', 'f', ' ', 'a', ' ', 'v', 'i', 'e', 'w', '\0'};

}  // namespace detail

template <class T, std::size_t N, class Axes = std::make_index_sequence<N>>
class View;

/// Indexes a buffer in `N` dimensions, as `view(row, col)`, and checks each index against its own extent.
/// It shares the buffer. `T` may be const. A kernel can capture one, take one or make one.
template <class T, std::size_t N, std::size_t... Axis>
class View<T, N, std::index_sequence<Axis...>> {
  static_assert(N >= 1 && N <= 10, "a view has one to ten dimensions");

 public:
  using value_type = std::remove_const_t<T>;

  View() = default;

  /// Row-major: the last index is contiguous.
  View(Buffer<value_type> buffer, Shape<N> extents)
      : View(std::move(buffer), extents, Shape<N>(row_major_stride<Axis>(extents)...)) {}

  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  View(Buffer<value_type> buffer, I... extents) : View(std::move(buffer), Shape<N>(extents...)) {}

  /// Strides count elements.
  View(Buffer<value_type> buffer, Shape<N> extents, Shape<N> strides)
      : buffer_(std::move(buffer)), extents_(extents.sizes), strides_(strides.sizes) {
    if (!dc_on_device()) detail::check_view(extents_, strides_, buffer_.size());
  }

  operator View<const T, N>() const
    requires(!std::is_const_v<T>)
  {
    return {buffer_, extents_, strides_};
  }

  T& operator()(detail::IndexOnAxis<Axis>... index) const {
    (detail::check_index(index, extents_[Axis], detail::axis_name<Axis>), ...);
    return buffer_.data()[(... + (index.value * strides_[Axis]))];
  }

  [[nodiscard]] static constexpr std::size_t rank() noexcept { return N; }
  [[nodiscard]] std::size_t extent(detail::Index axis) const { return on_axis(extents_, axis); }
  [[nodiscard]] std::size_t stride(detail::Index axis) const { return on_axis(strides_, axis); }
  [[nodiscard]] std::size_t size() const noexcept { return (... * extents_[Axis]); }
  [[nodiscard]] const Buffer<value_type>& buffer() const noexcept { return buffer_; }

 private:
  using Sizes = std::array<std::size_t, N>;

  template <std::size_t Of>
  static std::size_t row_major_stride(const Shape<N>& extents) {
    return (... * (Axis > Of ? extents.sizes[Axis] : 1));
  }

  static std::size_t on_axis(const Sizes& sizes, detail::Index axis) {
    detail::check_index(axis, N, "axis of a view");
    return sizes[axis.value];
  }

  Buffer<value_type> buffer_;
  Sizes extents_{};
  Sizes strides_{};
};

template <class T, detail::Integer... I>
View(Buffer<T>, I...) -> View<T, sizeof...(I)>;

}  // namespace dc
