// The analysis behind `converge`: which control flow a group can follow as one.
#pragma once

#include "passes/converge.hpp"

namespace dc::passes {

/// The spine is the constructs that hold a meeting, and those through which the whole group jumps out of one. The
/// regions of the spine fall into segments: stretches of code that each item runs on its own.
class Spine {
 public:
  struct Facts {
    // Of a construct.
    bool on_spine = false;
    bool splits = false;                 ///< It is an `if` whose items may take different sides.
    bool rejoins = false;                ///< Items may wait for its end while others go on inside.
    bool rejoins_turn = false;           ///< Items may wait for the loop's next turn.
    bool has_early_exit = false;         ///< The group may leave it as one, other than at the end of its region.
    std::vector<const ir::Node*> leaks;  ///< The jumps by which some items may leave the loop before others.
    // Of an `exit`, `repeat` or `return`.
    bool together = false;  ///< The whole group can take it, since it skips nothing that an item waits for.
    // Of a `barrier`: only pure ops and a jump follow it, so it may run after them.
    bool trails = false;
    // Of a value that a region of the spine defines.
    bool uniform = false;  ///< It is the same for the whole group.
    unsigned cost = 0;     ///< If not 0, it is a cheap function of ids, and this many ops compute it again.
    bool stored = false;   ///< It must pass from segment to segment through memory.
  };

  Spine(const ir::Function& fn, Convergence convergence);

  const Facts& operator[](const ir::Node* node) const { return facts_[node->id]; }
  [[nodiscard]] bool is_uniform(const ir::Node* value) const { return value->is_constant() || (*this)[value].uniform; }
  /// Whether an item ever waits for others anywhere but at a meeting.
  [[nodiscard]] bool diverges() const { return diverges_; }
  /// Whether a node of a region of the spine ends a segment.
  [[nodiscard]] bool ends_segment(const ir::Node* node) const;
  /// Whether `node` is a jump that leaves its segment, supposing that it is in one.
  [[nodiscard]] bool leaves_segment(const ir::Node* node) const;
  [[nodiscard]] bool is_reachable(const ir::Node* jump) const { return !unreachable_[jump->id]; }

 private:
  void set(bool& fact, bool value);
  void refine(const ir::Region& region, bool on_spine);
  void refine_construct(const ir::Node* node, bool on_spine);
  void refine_jump(const ir::Node* jump, bool on_spine);
  void pass_values(const ir::Node* jump, const std::vector<ir::Node*>& receivers, bool together);
  void find_segments(const ir::Region& region);
  void price(const ir::Node* node);

  Convergence convergence_;
  std::vector<Facts> facts_;
  std::vector<bool> unreachable_;
  std::vector<bool> needed_;  ///< The constructs that have a reason to be on the spine in this round.
  std::vector<const ir::Node*> open_;
  std::vector<unsigned> segment_of_;
  unsigned segment_ = 0;
  bool changed_ = true;
  bool diverges_ = false;
};

bool is_meeting(const ir::Node* node, Convergence convergence);
/// Whether `node` is a meeting or has one inside.
bool holds_meeting(const ir::Node* node, Convergence convergence);
/// By id, the terminators that only close a region, after a construct that nothing exits.
std::vector<bool> find_unreachable(const ir::Function& fn);
inline bool is_jump(const ir::Node* node) { return is_terminator(node->op) && node->op != ir::Op::Fail; }
/// What a jump gives its values to.
std::vector<ir::Node*> receivers(const ir::Node* jump);

}  // namespace dc::passes
