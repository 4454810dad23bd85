// What `<functional>` would give, without the time that it takes to compile.
#pragma once

#include <type_traits>
#include <utility>

namespace dc::detail {

/// Refers to a function object for the length of a call.
template <class... Parameters>
class Callback {
 public:
  template <class Function>
  explicit Callback(Function& function)
      : function_(&function), call_([](const void* each, Parameters... arguments) {
          (*const_cast<Function*>(static_cast<const Function*>(each)))(arguments...);
        }) {}

  void operator()(Parameters... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Parameters...);
};

/// A function object on the heap. Whoever is given one must `destroy` it.
struct Task {
  template <class Function>
  static Task of(Function function) {
    return {new Function(std::move(function)), [](void* each) { (*static_cast<Function*>(each))(); },
            [](void* each) { delete static_cast<Function*>(each); }};
  }

  void* function;
  void (*call)(void*);
  void (*destroy)(void*);
};

}  // namespace dc::detail
