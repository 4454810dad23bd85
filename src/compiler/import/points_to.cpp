#include "compiler/import/points_to.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>

#include <cstring>
#include <numeric>

#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t most_table_bytes = std::uint64_t{16} << 20;

void merge(Targets& into, const Targets& other) {
  into.roots.insert(other.roots.begin(), other.roots.end());
  into.may_be_null |= other.may_be_null;
  into.is_address |= other.is_address;
  into.granule = std::gcd(into.granule, other.granule);
}

std::uint64_t granule_of(const GEPOperator& element, const DataLayout& layout) {
  std::uint64_t granule = 0;
  for (auto step = gep_type_begin(element); step != gep_type_end(element); ++step) {
    const auto* known = dyn_cast<ConstantInt>(step.getOperand());
    if (StructType* record = step.getStructTypeOrNull()) {
      granule =
          std::gcd(granule, layout.getStructLayout(record)->getElementOffset(known->getZExtValue()).getFixedValue());
    } else {
      const bool small = known != nullptr && known->getValue().isSignedIntN(24);
      granule = std::gcd(granule, step.getSequentialElementStride(layout).getFixedValue() *
                                      (small ? std::abs(known->getSExtValue()) : 1));
    }
  }
  return granule;
}

std::string display_name(const Value& value, const char* otherwise) {
  StringRef name = value.getName();
  if (name.consume_front("__const.")) name = name.rsplit('.').second;
  name = name.split('.').first;
  return name.empty() ? otherwise : demangle(name);
}

}  // namespace

PointsTo::PointsTo(const Function& fn, const KernelSource& kernel, ir::Function& result)
    : layout_(fn.getDataLayout()), kernel_(kernel), result_(result) {
  for (const BufferSlot& slot : kernel.buffers) {
    result.add_root({.name = slot.name,
                     .space = ir::Space::Global,
                     .element_bytes = slot.element_bytes,
                     .alignment = slot.alignment,
                     .argument_offset = slot.offset});
  }
  for (bool changed = true; changed;) {
    const Targets before = escaped_;
    changed = false;
    for (const Instruction& instruction : instructions(fn)) {
      note_escapes(instruction);
      if (!instruction.getType()->isPointerTy() || !isa<PHINode, SelectInst>(instruction)) continue;
      Targets all = merged_.lookup(&instruction);
      for (const Value* side : instruction.operands()) {
        if (side->getType()->isPointerTy()) merge(all, of(side, instruction));
      }
      changed |= std::exchange(merged_[&instruction], all) != all;
    }
    changed |= escaped_ != before;
  }
}

void PointsTo::note_escapes(const Instruction& instruction) {
  const auto escape = [&](const Value* value) {
    if (value->getType()->isPointerTy()) merge(escaped_, of(value, instruction));
  };
  if (isa<StoreInst>(instruction)) escape(instruction.getOperand(0));
  if (isa<InsertValueInst, InsertElementInst, AtomicRMWInst>(instruction)) escape(instruction.getOperand(1));
  if (isa<IntToPtrInst>(instruction)) escaped_.granule = 1;
  if (isa<PtrToIntInst>(instruction)) escape(instruction.getOperand(0));

  // A handle that is copied as plain bytes, or picked from an array, can come back as a pointer.
  const auto* load = dyn_cast<LoadInst>(&instruction);
  if (load == nullptr || buffer_read_by(*load)) return;
  const Targets source = of(load->getPointerOperand(), instruction);
  if (none_of(source.roots, [&](std::uint32_t root) { return result_.roots[root].space == ir::Space::Arguments; }))
    return;
  APInt offset(64, 0);
  const bool known = isa<Argument>(load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout_, offset, true));
  for (std::uint32_t i = 0; i < kernel_.buffers.size(); ++i) {
    if (!known || kernel_.buffers[i].offset - offset.getZExtValue() < layout_.getTypeStoreSize(load->getType()))
      escaped_.roots.insert(i);
  }
}

std::optional<std::uint32_t> PointsTo::buffer_read_by(const LoadInst& load) const {
  APInt offset(64, 0);
  if (!load.getType()->isPointerTy() ||
      !isa<Argument>(load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout_, offset, true))) {
    return std::nullopt;
  }
  for (std::uint32_t i = 0; i < kernel_.buffers.size(); ++i) {
    if (offset == kernel_.buffers[i].offset) return i;
  }
  return std::nullopt;
}

Targets PointsTo::of(const Value* pointer, const Instruction& user) {
  std::uint64_t granule = 0;
  for (const GEPOperator* element = nullptr; (element = dyn_cast<GEPOperator>(pointer)) != nullptr;) {
    granule = std::gcd(granule, granule_of(*element, layout_));
    pointer = element->getPointerOperand();
  }
  Targets targets = derive(pointer, user);
  targets.granule = std::gcd(targets.granule, granule);
  return targets;
}

Targets PointsTo::derive(const Value* pointer, const Instruction& user) {
  if (isa<PHINode, SelectInst>(pointer)) return merged_.lookup(pointer);
  if (isa<UndefValue>(pointer)) return {};
  if (const auto* table = dyn_cast<GlobalVariable>(pointer)) return {{table_root(*table, user)}};
  if (isa<Constant>(pointer))
    return {.roots = {}, .may_be_null = true, .is_address = !isa<ConstantPointerNull>(pointer)};
  if (callee_name(*pointer) == "dc_group_memory") return {{group_root(cast<CallInst>(*pointer))}};
  if (isa<Argument>(pointer)) {
    return {{root_for(pointer, [&] {
      return ir::Root{"the arguments", ir::Space::Arguments, std::max<std::uint64_t>(kernel_.argument_bytes, 1),
                      kernel_.argument_alignment};
    })}};
  }
  if (const auto* local = dyn_cast<AllocaInst>(pointer)) {
    if (!local->isStaticAlloca())
      refuse(*local, "has an array whose length is not a constant; use std::array of the greatest length");
    const std::uint64_t bytes = local->getAllocationSize(layout_).value_or(TypeSize::getZero());
    return {{root_for(pointer, [&] {
      return ir::Root{display_name(*local, "local"), ir::Space::Private, std::max<std::uint64_t>(bytes, 1),
                      local->getAlign().value()};
    })}};
  }
  if (const auto* load = dyn_cast<LoadInst>(pointer)) {
    if (const auto buffer = buffer_read_by(*load)) return {{*buffer}};
  }
  return escaped_;
}

std::uint32_t PointsTo::root_for(const Value* key, const std::function<ir::Root()>& describe) {
  if (const auto found = roots_.find(key); found != roots_.end()) return found->second;
  return roots_[key] = result_.add_root(describe());
}

std::uint32_t PointsTo::group_root(const CallInst& call) {
  if (!all_of(call.args(), [](const Value* argument) { return isa<Constant>(argument); })) {
    refuse(call,
           "chooses its group memory at run time; call item.shared() once for each array, then choose between those");
  }
  const auto number = [&](unsigned i) { return cast<ConstantInt>(call.getArgOperand(i))->getZExtValue(); };
  const auto sizing = static_cast<abi::Sizing>(number(3));
  const bool launch_sized = sizing == abi::Sizing::launch;
  const std::uint32_t root = root_for(launch_sized ? call.getCalledOperand() : call.getArgOperand(0), [&] {
    return ir::Root{display_name(call, "shared"), ir::Space::Group, launch_sized ? 1 : number(1), 16, sizing};
  });
  result_.roots[root].alignment = std::max(result_.roots[root].alignment, number(2));
  return root;
}

std::uint32_t PointsTo::table_root(const GlobalVariable& table, const Instruction& user) {
  if (const auto found = roots_.find(&table); found != roots_.end()) return found->second;
  const std::string name = display_name(table, "table");
  if (table.getName().starts_with("_ZGV")) {
    refuse(user,
           "has a static variable that is initialised at run time; make it constexpr, or compute it outside and "
           "capture it");
  }
  if (!table.isConstant() || !table.hasInitializer()) {
    refuse(user, "uses the global variable '" + name +
                     "', which is not a compile-time constant; make it constexpr, or copy it to a local and capture "
                     "that, or to an actor's Shared");
  }
  const std::uint64_t bytes = std::max<std::uint64_t>(layout_.getTypeAllocSize(table.getValueType()), 1);
  if (bytes > most_table_bytes)
    refuse(user, "uses the table '" + name + "', which is over 16 MiB; put it in a dc::Buffer");
  const std::uint32_t root = root_for(&table, [&] {
    return ir::Root{.name = name,
                    .space = ir::Space::Constant,
                    .element_bytes = bytes,
                    .alignment = table.getPointerAlignment(layout_).value(),
                    .data = std::vector<std::uint8_t>(bytes)};
  });
  write_bytes(table.getInitializer(), root, 0, user);
  return root;
}

void PointsTo::write_bytes(const Constant* value, std::uint32_t root, std::uint64_t offset, const Instruction& user) {
  const auto write = [&](const APInt& bits) {
    StoreIntToMemory(bits, &result_.roots[root].data[offset], (bits.getBitWidth() + 7) / 8);
  };
  if (value->isNullValue() || isa<UndefValue>(value)) return;
  if (const auto* integer = dyn_cast<ConstantInt>(value)) return write(integer->getValue());
  if (const auto* real = dyn_cast<ConstantFP>(value)) return write(real->getValue().bitcastToAPInt());
  if (const auto* data = dyn_cast<ConstantDataSequential>(value)) {
    std::memcpy(&result_.roots[root].data[offset], data->getRawDataValues().data(), data->getRawDataValues().size());
  } else if (isa<ConstantAggregate>(value)) {
    auto* record = dyn_cast<StructType>(value->getType());
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      const Constant* part = value->getAggregateElement(i);
      write_bytes(part, root,
                  offset + (record != nullptr ? layout_.getStructLayout(record)->getElementOffset(i)
                                              : i * layout_.getTypeAllocSize(part->getType())),
                  user);
    }
  } else if (value->getType()->isPointerTy()) {
    APInt inside(64, 0);
    const auto* other = dyn_cast<GlobalVariable>(value->stripAndAccumulateConstantOffsets(layout_, inside, true));
    // A pointer to anything but a table, as in a vtable, is in no root, and faults if it is followed.
    if (other == nullptr || !other->isConstant() || !other->hasInitializer()) return write(APInt(64, 1));
    const std::uint32_t target = table_root(*other, user);
    merge(escaped_, {.roots = {target}, .granule = inside.getZExtValue()});
    write(inside + abi::virtual_address(target));
  } else {
    refuse(user,
           "uses a table that is computed from host addresses; store numbers or pointers to other constexpr tables");
  }
}

}  // namespace dc::compiler
