#include "fusion/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/forward.hpp"

namespace dc::fusion {
namespace {

using namespace ir;

/// Past these, registers spill, the processor's prefetchers lose track, and compile time grows faster than the gain.
constexpr std::size_t most_nodes = 600;
constexpr std::size_t most_buffers = 40;
constexpr std::uint64_t most_local_bytes = 1024;

bool is_flat(const Triple& extent) { return outer_axis(extent) == 0; }

/// A flat range runs as any other with as many items.
Triple common_extent(std::span<const SharedKernel> members) {
  const auto shaped = std::ranges::find_if(members, [](const SharedKernel& each) { return !is_flat(each->extent); });
  return (shaped != members.end() ? *shaped : members.front())->extent;
}

std::string text(const Triple& extent) {
  return fmt::format("{}", fmt::join(std::span(extent).first(outer_axis(extent) + 1), " x "));
}

std::string describe_use(const Kernel& kernel, const Touch& touch) {
  return fmt::format("{} {}", touch.writes() ? "writes" : "reads", kernel.describe(touch));
}

/// Running two kernels item by item gives the same as one after the other if no item of the second touches what another
/// item of the first does.
std::string why_items_clash(const Kernel& first, const Kernel& next, const Triple& extent) {
  for (const Touch& mine : next.touches()) {
    for (const Touch& theirs : first.touches()) {
      const Binding& binding = next.bindings[mine.root()];
      if (!binding.overlaps(first.bindings[theirs.root()])) continue;

      if (!mine.writes() && !theirs.writes()) continue;
      const auto clash = [&](std::string_view how) {
        return fmt::format("it {}, and {} {}", describe_use(next, mine), how, describe_use(first, theirs));
      };
      if (binding != first.bindings[theirs.root()]) return clash("through an overlapping slice that kernel");
      if (is_atomic(mine.node->op) || is_atomic(theirs.node->op))
        return clash("with atomics between them, that kernel");
      std::array pair{mine, theirs};
      pair[0].start.slopes = lift(mine.start.slopes, next.extent, extent);
      pair[1].start.slopes = lift(theirs.start.slopes, first.extent, extent);
      if (!items_keep_apart(pair, extent)) return clash("another item of that kernel");
    }
  }
  return {};
}

/// A fault ends its item and leaves what the kernel writes unspecified. So a member that may fault comes first, and all
/// that follow must be computed from it, which leaves what they write unspecified anyway.
std::string why_faults_differ(std::span<const SharedKernel> members, const Kernel& next, const Triple& extent) {
  if (const Node* risk = next.risk())
    return fmt::format("it may fault at {}, which must not stop other work", next.line_of(*risk));
  const Kernel& first = *members.front();
  const auto feeds = [&](const SharedKernel& member) { return reads_from(next, *member); };
  if (first.risk() == nullptr || (first.extent == extent && std::ranges::any_of(members, feeds))) return {};
  return fmt::format("that kernel may fault at {}, which must not stop other work", first.line_of(*first.risk()));
}

class StoreDropper : public Splice {
 public:
  StoreDropper(Assembly& assembly, const Kernel& kernel, const std::function<bool(std::uint32_t)>& is_unwanted)
      : Splice(assembly, kernel), is_unwanted_(is_unwanted) {}

 private:
  Node* rewrite(const Node& node) override {
    return part.touch(node) != nullptr && is_unwanted_(node.access.root) ? nullptr : Splice::rewrite(node);
  }

  const std::function<bool(std::uint32_t)>& is_unwanted_;
};

}  // namespace

std::string why_apart(const Kernel& kernel) {
  if (kernel.code->fast_math) return "uses fast math, whose rounding would change with the code around it";
  return kernel.obstacle();
}

bool reads_from(const Kernel& reader, const Kernel& writer) {
  return std::ranges::any_of(reader.touches(), [&](const Touch& read) {
    return read.reads() && std::ranges::any_of(writer.touches(), [&](const Touch& write) {
             return write.writes() && reader.bindings[read.root()].overlaps(writer.bindings[write.root()]);
           });
  });
}

std::string why_not_merge(std::span<const SharedKernel> members, const Kernel& next) {
  if (const std::string why = why_apart(next); !why.empty()) return "it " + why;
  if (const std::string why = why_apart(*members.front()); !why.empty()) return "that kernel " + why;
  if (next.is_grid() || members.front()->is_grid())
    return next.is_grid() ? "it runs whole groups" : "that kernel runs whole groups";
  Triple extent = common_extent(members);
  if (volume(extent) != volume(next.extent) || (extent != next.extent && !is_flat(extent) && !is_flat(next.extent)))
    return fmt::format("it runs {} items, and that kernel {}", text(next.extent), text(extent));
  if (is_flat(extent)) extent = next.extent;

  std::size_t nodes = next.size();
  std::uint64_t local_bytes = bytes_in(*next.code, Space::Private, abi::Sizing::fixed);
  std::set<std::uint32_t> buffers;
  for (const Touch& touch : next.touches()) buffers.insert(next.bindings[touch.root()].buffer);
  for (const SharedKernel& member : members) {
    if (std::string why = why_items_clash(*member, next, extent); !why.empty()) return why;
    nodes += member->size();
    local_bytes += bytes_in(*member->code, Space::Private, abi::Sizing::fixed);
    for (const Touch& touch : member->touches()) buffers.insert(member->bindings[touch.root()].buffer);
  }
  if (nodes > most_nodes || buffers.size() > most_buffers || local_bytes > most_local_bytes)
    return "together they would be too large to gain";
  return why_faults_differ(members, next, extent);
}

SharedKernel merge(std::span<const SharedKernel> members) {
  std::vector<const Kernel*> parts;
  parts.reserve(members.size());
  for (const SharedKernel& member : members) parts.push_back(member.get());
  Assembly assembly(*members.front(), parts);
  const Triple extent = assembly.launch().extent = common_extent(members);
  Builder& b = assembly.builder();

  Node* flat_id = nullptr;
  for (std::size_t axis = outer_axis(extent) + 1; axis-- > 0;) {
    const auto exactly = [&](Op op, Node* x, Node* y) {
      return b.emit({.op = op, .type = Type::I32, .no_wrap = true}, {x, y});
    };
    Node* id = b.emit(Op::GlobalId, Type::I32, {}, axis);
    flat_id = flat_id == nullptr
                  ? id
                  : exactly(Op::Add, exactly(Op::Mul, flat_id, assembly.parameter(Type::I32, extent[axis])), id);
  }
  Forwarder::Memory memory;
  for (const Kernel* part : parts) {
    const Ids ids = part->extent == extent ? Ids{} : Ids{flat_id, b.i32(0), b.i32(0)};
    Forwarder(assembly, *part, memory, {.ids = ids, .extent = extent}).emit();
  }
  return assembly.finish();
}

SharedKernel drop_stores(const Kernel& kernel, const std::function<bool(std::uint32_t)>& is_unwanted) {
  Assembly assembly(kernel, std::array{&kernel});
  StoreDropper(assembly, kernel, is_unwanted).emit();
  return assembly.finish();
}

}  // namespace dc::fusion
