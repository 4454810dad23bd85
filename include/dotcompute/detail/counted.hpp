#pragma once

#include <utility>

namespace dc::detail {

/// Shares a runtime object whose type users never see, through the `retain` and `release` overloads for it.
/// `std::shared_ptr` would do, but its header alone takes longer to compile than all of ours.
template <class T>
class Counted {
 public:
  /// Takes over one count. There is no empty state, so a move copies.
  explicit Counted(T* object) noexcept : object_(object) {}
  Counted(const Counted& other) noexcept : object_(other.object_) { retain(object_); }
  Counted& operator=(Counted other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Counted() { release(object_); }

  T& operator*() const noexcept { return *object_; }
  T* operator->() const noexcept { return object_; }

 private:
  T* object_;
};

}  // namespace dc::detail
