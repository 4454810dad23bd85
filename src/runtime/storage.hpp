#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "dotcompute/detail/storage.hpp"
#include "runtime/device_state.hpp"
#include "runtime/faults.hpp"
#include "runtime/range_set.hpp"

namespace dc::runtime {

inline constexpr std::size_t storage_alignment = 256;

}  // namespace dc::runtime

namespace dc::detail {

/// The bytes behind a buffer and its slices. Each memory space that has used them has a replica, which knows the
/// ranges in which it is current; a byte that is current nowhere is zero. So only what a launch or a view touches
/// ever moves, and a new buffer costs nothing until then. Every member needs the runtime's lock.
class Storage {
 public:
  explicit Storage(std::size_t size_bytes, Contents contents = Contents::zeros)
      : size_bytes_(size_bytes), contents_(contents) {}
  /// Stands for the user's own memory, of which only `range` may be touched.
  Storage(std::byte* base, runtime::Range range);

  /// Makes the caller's `memory`, which a device can reach, the only place where these bytes lie. Before any use.
  void place_in(runtime::MemorySpace& space, runtime::Memory memory, runtime::Range range);

  /// Gets an access ready to be launched on `timeline`, and returns the memory for it. If it had to drop the lock it
  /// returns null, and the launch's other accesses need checking again.
  runtime::Memory prepare(runtime::Lock& lock, runtime::Timeline& timeline, const runtime::Access& access);
  /// Whether the access conflicts with a view that the user holds.
  [[nodiscard]] bool conflicts_with_view(const runtime::Access& access) const;

  /// The launch keeps this object alive, though not its memory: the pool orders the reuse of that.
  void begin_launch(runtime::Point point, const runtime::Access& access);
  void end_launch();

  std::byte* open(runtime::Lock& lock, runtime::Range range, HostAccess access);
  void close(runtime::Range range, HostAccess access) noexcept;

  /// Makes `range` zeros without touching memory. Returns false if a view could see that.
  bool forget(runtime::Lock& lock, runtime::Range range);

  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }

  /// Called when `handles` reaches zero.
  void abandon() noexcept;

  /// Waits for the launches that use borrowed memory, and returns what keeps that alive.
  std::shared_ptr<const void> end_loan(runtime::Lock& lock) noexcept;

  struct Loan {
    std::shared_ptr<const void> owner;
  };
  std::optional<Loan> loan;             ///< The bytes are the user's, and read-only.
  std::atomic<std::size_t> handles{1};  ///< Needs no lock.
  runtime::Taints taints;

 private:
  struct Replica {
    runtime::MemorySpace* space;
    runtime::Block block;
    runtime::RangeSet current{};
    bool borrowed = false;

    [[nodiscard]] runtime::MemoryRange part(runtime::Range range) const {
      return {block.memory, range.begin, range.size()};
    }
    [[nodiscard]] std::byte* address(runtime::Range range) const {
      return static_cast<std::byte*>(block.memory) + range.begin;
    }
  };

  /// The latest tickets of a timeline's work on these bytes.
  struct Use {
    runtime::Timeline* timeline;
    std::uint64_t any;
    std::uint64_t write;
  };

  struct OpenView {
    runtime::Range range;
    HostAccess access;
    friend bool operator==(const OpenView&, const OpenView&) = default;
  };

  class Claim;

  Replica* find_replica(const runtime::MemorySpace& space);
  Replica& replica(runtime::Lock& lock, runtime::MemorySpace& space, const runtime::Timeline* user);
  void note_use(runtime::Point point, bool writes);
  /// Puts `user`, or the host if it is null, after the work that it conflicts with. Returns false if it blocked.
  bool try_order(runtime::Lock& lock, runtime::Timeline* user, bool writes);
  // These need a claim.
  void order(runtime::Lock& lock, runtime::Timeline* user, bool writes);
  void make_current(runtime::Lock& lock, Replica& target, runtime::Range range, runtime::Timeline* user);
  void download(runtime::Lock& lock, runtime::Range range);
  void upload(runtime::Lock& lock, Replica& target, runtime::Range range);
  /// Makes `range` stale everywhere but in `space`.
  void invalidate(runtime::Range range, const runtime::MemorySpace* space);

  std::size_t size_bytes_;
  Contents contents_ = Contents::zeros;  ///< Of the bytes that are current nowhere.
  /// A thread is moving or copying the bytes without the lock. Others wait for it.
  bool claimed_ = false;
  /// The launches that have not been collected, and one for all the handles.
  std::size_t owners_ = 1;
  std::list<Replica> replicas_;
  std::vector<Use> uses_;
  std::vector<OpenView> views_;
};

}  // namespace dc::detail
