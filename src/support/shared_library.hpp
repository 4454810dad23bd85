#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace dc {

/// A library that is loaded at run time and never unloaded. Failures are `std::runtime_error` with the loader's words.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  /// Converts to a pointer to a function of any type.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol operator[](const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(dlerror());
    return {address};
  }

 private:
  void* handle_;
};

}  // namespace dc
