// `dc::Error`, and the errors that the headers' templates throw.
#include <fmt/format.h>

#include <algorithm>

#include "dotcompute/detail/storage.hpp"
#include "dotcompute/error.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/view.hpp"

namespace dc {

Error::Error(ErrorKind kind, const std::string& message, ErrorOrigin origin)
    : std::runtime_error(message), kind_(kind), origin_(std::move(origin)) {}

namespace detail {

void throw_negative_size(long long value) {
  throw Error(ErrorKind::invalid_argument, fmt::format("a size is negative ({}); it must be 0 or more", value));
}

void throw_bad_slice(std::size_t offset, std::size_t count, std::size_t size) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("slice({}, {}) reaches past the end of a buffer of {} elements; the second number is a "
                          "count, and the two must add up to {} at most",
                          offset, count, size, size));
}

void throw_size_mismatch(const char* what, std::size_t given, std::size_t expected) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{}: the source has {} elements but the target holds {}; use a slice of the larger one", what,
                          given, expected));
}

void throw_host_access() {
  throw Error(ErrorKind::invalid_argument,
              "a buffer's [], data() and iterators work only in a kernel that captures it by value; on the host, use "
              "read(), write() or to_vector()");
}

void check_view(std::span<const std::size_t> extents, std::span<const std::size_t> strides, std::size_t size) {
  if (std::ranges::count(extents, 0) != 0) return;
  std::size_t last = 0;
  bool overflows = false;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::size_t span = 0;
    overflows |= __builtin_mul_overflow(extents[axis] - 1, strides[axis], &span);
    overflows |= __builtin_add_overflow(last, span, &last);
  }
  if (overflows || last >= size) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("a view of {} with strides {} does not fit in a buffer of {} elements; shrink the view",
                            fmt::join(extents, " x "), fmt::join(strides, ", "), size));
  }
}

}  // namespace detail
}  // namespace dc

extern "C" const dc::abi::KernelImage* dc_kernel_image(void (* /*entry*/)(const void*)) {
  throw dc::Error(dc::ErrorKind::unavailable,
                  "this kernel was never compiled, because its file did not go through DotCompute's plugin; build it "
                  "with dotcompute-c++, and without -save-temps");
}
