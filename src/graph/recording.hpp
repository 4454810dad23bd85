// A graph as the user made it.
#pragma once

#include <functional>

#include "dotcompute/stream.hpp"
#include "fusion/launch.hpp"
#include "runtime/storage.hpp"

namespace dc::graph {

using fusion::Binding;

/// What a launch does through one root.
struct Use {
  Binding binding{};
  bool read = false;
  bool written = false;

  /// The simulator's launches take buffers that they neither read nor write.
  [[nodiscard]] bool is_bound() const { return binding.range.size() != 0; }
};

struct Step {
  detail::KernelCode code;
  abi::Launch shape;                 ///< Without pointers.
  std::vector<std::byte> arguments;  ///< As the kernel sees them.
  std::vector<Use> uses;             ///< One for each root.
  std::size_t number;                ///< Among all that were recorded, from 1.
};

/// Launches with no host step, branch or loop between them. Only within one do kernels fuse or change places.
using Segment = std::vector<Step>;

struct Control {
  enum class Kind : std::uint8_t { launches, host, branch, loop };

  Kind kind;
  std::size_t segment = 0;
  std::function<void()> task{};
  Binding flag{};
  std::vector<Control> body{};
  std::vector<Control> otherwise{};
  std::string place{};  ///< "main.cpp:14".
};

struct Recording {
  std::vector<detail::Counted<detail::Storage>> buffers;  ///< Each once.
  std::vector<Segment> segments;
  std::vector<Control> controls;
};

Recording record(detail::Target& target, detail::Body body);

/// Waits for a flag, and throws any fault that it comes from.
bool is_set(detail::Region flag);

/// Visits each control, a branch or a loop before its contents.
template <class Visit>
void walk(const std::vector<Control>& controls, const Visit& visit) {
  for (const Control& control : controls) {
    visit(control);
    walk(control.body, visit);
    walk(control.otherwise, visit);
  }
}

}  // namespace dc::graph
