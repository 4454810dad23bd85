// Highway's vector sort. It is loaded at run time, so that a program still runs on a machine that lacks it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>

#include "support/shared_library.hpp"

namespace dc::query {

/// Calls `hwy::Sorter`, whose symbols are the same in every release from 1.0 to 1.4.
class VectorSorter {
 public:
  explicit VectorSorter(const SharedLibrary& library) : library_(library) {
    static_cast<Member*>(library["_ZN3hwy6SorterC1Ev"])(&scratch_);
  }
  VectorSorter(const VectorSorter&) = delete;
  VectorSorter& operator=(const VectorSorter&) = delete;
  ~VectorSorter() { delete_(&scratch_); }

  static const std::optional<SharedLibrary>& library() {
    static const auto loaded = []() -> std::optional<SharedLibrary> {
      try {
        return SharedLibrary("libhwy_contrib.so.1");
      } catch (const std::runtime_error&) {
        return std::nullopt;
      }
    }();
    return loaded;
  }

  template <class T>
  void sort(std::span<T> values) const {
    static void (*const sort)(void* const*, T*, std::size_t) =
        library_[("_ZNK3hwy6SorterclEP" + std::string(typeid(T).name()) + "mNS_13SortAscendingE").c_str()];
    sort(&scratch_, values.data(), values.size());
  }

 private:
  using Member = void(void**);

  SharedLibrary library_;
  Member* delete_ = library_["_ZN3hwy6Sorter6DeleteEv"];
  void* scratch_ = nullptr;
};

template <class T>
void sort_alone(std::span<T> values) {
  const std::optional<SharedLibrary>& library = VectorSorter::library();
  if (values.size() <= 8 || !library) return void(std::ranges::sort(values));
  thread_local const VectorSorter sorter(*library);
  sorter.sort(values);
}

}  // namespace dc::query
