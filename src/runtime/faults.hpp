// Faults from the time that their launch is collected until someone sees them. All of it needs the runtime's lock.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/range_set.hpp"

namespace dc::runtime {

class Timeline;

/// Unlike `std::thread::id`, it is never used again.
std::uint64_t this_thread_number();

struct PendingFault {
  Error error;
  std::uint64_t thread;  ///< The one that launched.
  const Timeline* timeline;
  std::uint64_t ticket;
  bool seen = false;
};

using SharedFault = std::shared_ptr<PendingFault>;

SharedFault report_fault(const Fault& fault, const abi::KernelImage& image, const Timeline& timeline,
                         std::uint64_t ticket, std::uint64_t thread);

bool any_unseen_faults();

/// Throws the oldest unseen fault that `matches`, if there is one.
void throw_unseen_fault(const std::function<bool(const PendingFault&)>& matches);

/// The faults that the bytes of one storage came from.
class Taints {
 public:
  void add(const SharedFault& fault, Range range);
  /// Appends the unseen faults that touch `range`.
  void gather(Range range, std::vector<SharedFault>& faults) const;
  /// Forgets those that lie wholly in `range`, which has been given new values.
  void clear(Range range);
  /// Throws the oldest unseen fault that touches `range`, if there is one.
  void throw_unseen(Range range) const;

 private:
  struct Taint {
    SharedFault fault;
    Range range;
  };

  std::vector<Taint> taints_;
};

}  // namespace dc::runtime
