// Regions are laid out as one list of steps, with each loop's latch after its body. An item runs until a step at which
// items meet. Of those that wait, the ones at the earliest step go first, and that alone makes items that part inside
// a construct meet again after it.
#include "ir/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <stdexcept>

#include "ir/evaluate.hpp"
#include "ir/fragments.hpp"
#include "ir/text.hpp"

namespace dc::ir {
namespace {

using Bits = std::uint64_t;
using Triple = std::array<std::uint64_t, 3>;

constexpr std::size_t ended = SIZE_MAX;
constexpr std::byte unwritten{0xcd};

bool is_meeting(const Node* node) {
  const Effects effects = info(node->op).effects;
  return effects == Effects::Group || effects == Effects::Subgroup || node->op == Op::Phase;
}

Bits combine(Op op, Type type, Bits a, Bits b) { return evaluate(op, type, type, std::array{a, b}); }

Bits apply_atomic(abi::AtomicOp op, Type type, Bits old, Bits value) {
  if (op == abi::AtomicOp::exchange) return value;
  constexpr std::array on_integers{Op::Add, Op::SMin, Op::SMax, Op::UMin, Op::UMax, Op::And, Op::Or, Op::Xor};
  if (is_integer(type)) return combine(on_integers[static_cast<std::size_t>(op) - 1], type, old, value);
  if (op == abi::AtomicOp::add) return combine(Op::FAdd, type, old, value);
  const bool least = op == abi::AtomicOp::min;
  if (truncate((old | value) << 1U, type) == 0) return least ? old | value : old & value;
  return combine(least ? Op::FMin : Op::FMax, type, old, value);
}

bool wraps(const Node& node, Bits left, Bits right, Bits result) {
  const __int128_t a = sign_extend(left, node.type);
  const __int128_t b = sign_extend(right, node.type);
  const __int128_t kept = sign_extend(result, node.type);
  if (node.op == Op::Shl) return a * (__int128_t{1} << (right % bit_width(node.type))) != kept;
  if (node.op == Op::Mul) return a * b != kept;
  return (node.op == Op::Add ? a + b : a - b) != kept;
}

template <class Visit>
void for_each_point(const Triple& begin, const Triple& end, Visit visit) {
  for (auto z = begin[2]; z < end[2]; ++z) {
    for (auto y = begin[1]; y < end[1]; ++y) {
      for (auto x = begin[0]; x < end[0]; ++x) visit(Triple{x, y, z});
    }
  }
}

struct Step {
  const Node* node;
  bool closes;  ///< It stands at the end of a loop or a phase, not at its start.
  bool meets;
};

struct Item {
  Triple local{};
  std::size_t linear = 0;
  std::size_t step = 0;
  bool faulted = false;
  std::vector<Bits> values;
  std::vector<std::byte> memory;
};

class Interpreter {
 public:
  Interpreter(const Function& fn, const abi::Launch& launch, const abi::Box& box, std::uint32_t subgroup_size)
      : fn_(fn), launch_(launch), box_(box), subgroup_size_(subgroup_size), labels_(fn.node_count()) {
    if (fn.kind == Kind::Grid) group_size_ = launch.group_size;
    lay_out(fn.body);
    std::vector<Bits> constants(fn.node_count());
    walk(fn.body, [&](const Node* node) {
      has_phases_ |= node->op == Op::Phase;
      for (const Node* operand : node->operands) constants[operand->id] = operand->immediate;
    });
    for_each_point({}, group_size_, [&](Triple local) {
      items_.push_back({.local = local, .linear = items_.size(), .values = constants, .memory = {}});
    });
    place_roots();
  }

  abi::Fault run_box() {
    for_each_point(box_.begin, box_.end, [&](Triple group) { run_group(group); });
    return fault_;
  }

  Bits call(std::span<const Bits> arguments) {
    for (std::size_t i = 0; i < fn_.params.size(); ++i) items_[0].values[fn_.params[i]->id] = arguments[i];
    run_group({});
    return returned_;
  }

 private:
  struct Labels {
    std::size_t start = 0;
    std::size_t second = 0;  ///< The `else` region, or the latch.
    std::size_t end = 0;
  };
  struct Place {
    std::size_t offset = 0;
    std::uint64_t size_bytes = 0;
  };

  [[noreturn]] void bug(const Node& node, std::string_view what) const {
    throw std::logic_error(fmt::format("compiler bug in '{}': '{}' from line {}, in group or item ({}), {}\n{}",
                                       fn_.name, info(node.op).text, node.location.line, fmt::join(group_, ", "), what,
                                       print(fn_)));
  }

  void lay_out(const Region& region) {
    for (const Node* node : region) {
      steps_.push_back({node, false, is_meeting(node) && node->op != Op::Phase});
      if (!is_construct(node->op)) continue;
      Labels& labels = labels_[node->id];
      labels.start = steps_.size();
      lay_out(node->regions[0]);
      labels.second = steps_.size();
      if (node->op == Op::If) lay_out(node->regions[1]);
      if (node->op == Op::Loop) steps_.push_back({node, true, contains(node->regions[0], is_meeting)});
      labels.end = steps_.size();
      if (node->op == Op::Phase && !node->results.empty()) steps_.push_back({node, true, true});
    }
  }

  [[nodiscard]] Bits argument(std::uint64_t offset, Type type) const {
    Bits bits = 0;
    std::memcpy(&bits, launch_.arguments + offset, size_bytes(type));
    return bits;
  }

  void place_roots() {
    for (const Root& root : fn_.roots) {
      Place& place = places_.emplace_back(Place{0, root.element_bytes});
      if (root.space == Space::Global) place.size_bytes *= argument(root.argument_offset + 8, Type::I64);
      if (root.sizing == abi::Sizing::per_item) place.size_bytes *= items_.size();
      if (root.sizing == abi::Sizing::launch) place.size_bytes = launch_.shared_bytes;
      if (root.space != Space::Group && root.space != Space::Private) continue;
      std::vector<std::byte>& memory = root.space == Space::Group ? group_memory_ : items_[0].memory;
      place.offset = memory.size();
      memory.resize(memory.size() + place.size_bytes);
    }
    for (Item& item : items_) item.memory.resize(items_[0].memory.size());
  }

  void run_group(Triple group) {
    group_ = group;
    std::ranges::fill(group_memory_, unwritten);
    for (Item& item : items_) {
      std::ranges::fill(item.memory, unwritten);
      item.step = 0;
      item.faulted = false;
      advance(item);
    }
    std::vector<Item*> met;
    for (std::size_t at = 0; (at = std::ranges::min_element(items_, {}, &Item::step)->step) != ended; met.clear()) {
      const Step& step = steps_[at];
      const bool needs_all =
          has_phases_ && (step.node->op == Op::Phase || info(step.node->op).effects == Effects::Group);
      for (Item& item : items_) {
        if (item.step == at) met.push_back(&item);
        if (item.step != at && needs_all && !item.faulted) bug(*step.node, "is not reached by every item");
      }
      meet(*step.node, met);
      for (Item* item : met) {
        if (item->faulted) continue;
        item->step = after(at);
        advance(*item);
      }
    }
  }

  [[nodiscard]] std::size_t after(std::size_t at) const {
    const Step& step = steps_[at];
    return step.closes && step.node->op == Op::Loop ? labels_[step.node->id].start : at + 1;
  }

  void advance(Item& item) {
    while (item.step != ended && !steps_[item.step].meets) {
      const Step& step = steps_[item.step];
      item.step = after(item.step);
      if (!step.closes) execute(*step.node, item);
    }
  }

  void meet(const Node& node, std::span<Item*> met) {
    if (info(node.op).effects != Effects::Subgroup) return exchange(node, met);
    const std::size_t width = is_mma(node.op) ? abi::warp_items : subgroup_size_;
    while (!met.empty()) {
      const auto next =
          std::ranges::find_if(met, [&](const Item* item) { return item->linear / width != met[0]->linear / width; });
      is_mma(node.op) ? multiply(node, {met.begin(), next}) : exchange(node, {met.begin(), next});
      met = {next, met.end()};
    }
  }

  void multiply(const Node& node, std::span<Item* const> met) {
    if (met.size() != abi::warp_items) {
      if (has_phases_) return;  // The warp may have ended. If it has not, the test in front has reported it.
      in_.clear();
      for (Item* item : met) fault(node, *item);
      return;
    }
    WarpFragments warp{};
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      std::array<std::uint32_t, sizeof(Fragments) / 4> words{};
      std::ranges::transform(node.operands, words.begin(), [&](const Node* x) { return met[lane]->values[x->id]; });
      warp[lane] = std::bit_cast<Fragments>(words);
    }
    multiply_fragments(mma_input(node.op), warp);
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      for (const Node* sum : node.results)
        met[lane]->values[sum->id] = std::bit_cast<std::uint32_t>(warp[lane].c[sum->immediate]);
    }
  }

  void exchange(const Node& node, std::span<Item* const> met) const {
    if (node.op == Op::Shuffle) return shuffle(node, met);
    if (node.op != Op::Phase && node.type == Type::Void) return;
    const Node& input = node.op == Op::Phase ? *node.results[0] : *node.operands[0];
    const Node& output = node.op == Op::Phase ? input : node;
    const Op sum = is_float(output.type) ? Op::FAdd : Op::Add;
    Bits total = 0;
    for (Item* item : met) {
      const Bits value = item->values[input.id] << (node.op == Op::Ballot ? item->linear % subgroup_size_ : 0);
      item->values[output.id] = total;
      total = combine(node.op == Op::Phase ? Op::Or : sum, output.type, total, value);
    }
    if (node.op == Op::GroupExclusiveSum) return;
    for (Item* item : met) item->values[output.id] = total;
  }

  void shuffle(const Node& node, std::span<Item* const> met) const {
    std::array<Bits, 64> offered{};
    offered.fill(0xcdcdcdcd);
    for (const Item* item : met) offered[item->linear % subgroup_size_] = item->values[node.operands[0]->id];
    for (Item* item : met) item->values[node.id] = offered[item->values[node.operands[1]->id] % subgroup_size_];
  }

  [[nodiscard]] Bits query(const Node& node, const Item& item) const {
    const std::size_t axis = node.immediate;
    switch (node.op) {
      case Op::Argument: return argument(node.immediate, node.type);
      case Op::LocalId: return item.local[axis];
      case Op::GroupSize: return launch_.group_size[axis];
      case Op::Extent: return launch_.extent[axis];
      case Op::SharedBytes: return launch_.shared_bytes;
      case Op::Lane: return item.linear % subgroup_size_;
      case Op::SubgroupSize: return subgroup_size_;
      case Op::BoxBegin: return box_.begin[axis];
      case Op::BoxEnd: return box_.end[axis];
      default: return group_[axis];  // An item of a `for_each` runs as a group of one.
    }
  }

  void execute(const Node& node, Item& item) {
    in_.clear();
    for (const Node* operand : node.operands) in_.push_back(item.values[operand->id]);
    Bits& out = item.values[node.id];
    if (accesses_memory(node.op)) {
      access(node, item);
    } else if (!is_pure(node.op)) {
      control(node, item);
    } else if (in_.empty()) {
      out = truncate(query(node, item), node.type);
    } else {
      out = evaluate(node.op, node.type, node.operands[0]->type, in_);
      if (node.no_wrap && wraps(node, in_[0], in_[1], out)) bug(node, "wraps although it is marked no_wrap");
    }
  }

  void control(const Node& node, Item& item) {
    const auto jump = [&](const std::vector<Node*>& receivers, std::size_t step) {
      for (std::size_t i = 0; i < receivers.size(); ++i) item.values[receivers[i]->id] = in_[i];
      item.step = step;
    };
    switch (node.op) {
      case Op::If: return jump({}, in_[0] != 0 ? item.step : labels_[node.id].second);
      case Op::Loop: return jump(node.params, item.step);
      case Op::Exit: return jump(node.target->results, labels_[node.target->id].end);
      case Op::Repeat: return jump(node.target->params, labels_[node.target->id].second);
      case Op::Return: returned_ = in_.empty() ? 0 : in_[0]; return jump({}, ended);
      case Op::Print: return launch_.print(&launch_, node.immediate, in_.data());
      case Op::Clock:
        item.values[node.id] = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
        return;
      case Op::Report: return report(node, item);
      case Op::Check:
      case Op::Assert:
      case Op::Fail:
        if (node.op == Op::Check ? in_[0] < in_[1] : !in_.empty() && in_[0] != 0) return;
        return fault(node, item);
      case Op::HasPtx: item.values[node.id] = 0; return;
      case Op::Ptx:
      case Op::BarrierArrive:
      case Op::BarrierSync: bug(node, "was not lowered");
      default: return;
    }
  }

  void fault(const Node& node, Item& item) {
    report(node, item);
    item.faulted = true;
    item.step = ended;
  }

  void report(const Node& node, const Item& item) {
    if (fault_.site != 0) return;
    fault_.site = node.immediate + 1;
    for (std::size_t i = 0; i < 3; ++i) fault_.item[i] = (group_[i] * group_size_[i]) + item.local[i];
    if (node.op == Op::Report) fault_.item = {in_[2], in_[3], in_[4]};
    if (in_.size() < 2) return;
    fault_.index = sign_extend(in_[0], node.operands[0]->type);
    fault_.extent = in_[1];
  }

  std::byte* base(std::uint32_t index, Item& item) {
    const Root& root = fn_.roots[index];
    if (root.space == Space::Global) return static_cast<std::byte*>(launch_.roots[index]);
    // The verifier allows no write to these two.
    if (root.space == Space::Arguments) return std::bit_cast<std::byte*>(launch_.arguments);
    if (root.space == Space::Constant) return std::bit_cast<std::byte*>(root.data.data());
    return (root.space == Space::Group ? group_memory_ : item.memory).data() + places_[index].offset;
  }

  std::byte* address(const Node& node, Item& item, std::size_t bytes) {
    const Access& at = node.access;
    const Root& root = fn_.roots[at.root];
    const std::int64_t index = sign_extend(in_[0], node.operands[0]->type);
    const __int128_t offset = (__int128_t{index} * at.scale) + static_cast<std::int64_t>(at.offset);
    if (index < 0 || offset < 0 || offset + bytes > places_[at.root].size_bytes) {
      bug(node, fmt::format("is outside '{}' at index {}, and no check caught it", root.name, index));
    }
    std::byte* const start = base(at.root, item);
    // Outside global memory, a root is taken to be no better aligned than it says.
    const Bits low_bits = root.space == Space::Global ? std::bit_cast<std::uintptr_t>(start) + static_cast<Bits>(offset)
                                                      : root.alignment | static_cast<Bits>(offset);
    if (low_bits % at.alignment != 0) bug(node, fmt::format("is misaligned in '{}' at index {}", root.name, index));
    return start + static_cast<std::size_t>(offset);
  }

  void access(const Node& node, Item& item) {
    const Type type = accessed_type(node);
    const std::size_t bytes = size_bytes(type);
    const std::size_t count = accessed_count(node);
    std::byte* at = address(node, item, bytes * count);
    for (std::size_t i = 0; i < count; ++i, at += bytes) {
      Bits old = 0;
      std::memcpy(&old, at, bytes);
      item.values[node.op == Op::LoadWide ? node.results[i]->id : node.id] = old;
      if (!writes_memory(node.op) || (node.op == Op::CompareExchange && old != in_[1])) continue;
      Bits fresh = node.op == Op::CompareExchange ? in_[2] : in_[1 + i];
      if (node.op == Op::Atomic) fresh = apply_atomic(node.atomic.op, type, old, fresh);
      std::memcpy(at, &fresh, bytes);
    }
  }

  const Function& fn_;
  const abi::Launch& launch_;
  const abi::Box& box_;
  std::uint32_t subgroup_size_;
  Triple group_size_{1, 1, 1};
  bool has_phases_ = false;
  std::vector<Step> steps_;
  std::vector<Labels> labels_;
  std::vector<Place> places_;

  Triple group_{};
  std::vector<Item> items_;
  std::vector<std::byte> group_memory_;
  std::vector<Bits> in_;  ///< The operands of the step that is running.
  abi::Fault fault_{};
  Bits returned_ = 0;
};

}  // namespace

abi::Fault interpret(const Function& kernel, const abi::Launch& launch, const abi::Box& box,
                     std::uint32_t subgroup_size) {
  return Interpreter(kernel, launch, box, subgroup_size).run_box();
}

std::uint64_t interpret_helper(const Function& helper, std::span<const std::uint64_t> arguments,
                               const abi::Launch& launch, const abi::Box& box) {
  return Interpreter(helper, launch, box, 1).call(arguments);
}

}  // namespace dc::ir
