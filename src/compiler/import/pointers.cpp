// Pointer arithmetic that never wraps back into range: a sum with a huge term is moved to an offset that no root has.
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"
#include "dotcompute/detail/entry.hpp"

namespace dc::compiler {
namespace {

using ir::Op;
using ir::Type;

/// An offset within this is exact. `far` stands for all others; it is past any root, yet leaves an address's root
/// alone.
constexpr std::int64_t near = 2 * static_cast<std::int64_t>(abi::max_root_bytes);
constexpr std::int64_t far = near + (near / 2);

using Handle = detail::Handle<void>;

ir::Node* within(ir::Builder& b, ir::Node* value, std::int64_t bound) {
  return b.with(Op::ULt, b.with(Op::Add, value, bound), 2 * bound);
}

std::int64_t unit_of(std::uint64_t granule) { return std::max<std::int64_t>(static_cast<std::int64_t>(granule), 1); }

}  // namespace

Pointer Importer::pointer(const llvm::Value* value) {
  Pointer p;
  p.targets = points_to_.of(value, *current_);
  bool overflowed = false;
  const auto advance = [&](std::int64_t count, std::int64_t scale) {
    std::int64_t bytes = 0;
    overflowed |= llvm::MulOverflow(count, scale, bytes) != 0 || llvm::AddOverflow(p.constant, bytes, p.constant) != 0;
  };
  for (const llvm::GEPOperator* element = nullptr; (element = llvm::dyn_cast<llvm::GEPOperator>(value)) != nullptr;) {
    for (auto step = llvm::gep_type_begin(element); step != llvm::gep_type_end(element); ++step) {
      Node* index = b_.resize(scalar(step.getOperand()), Type::I64);
      if (llvm::StructType* record = step.getStructTypeOrNull()) {
        advance(1, static_cast<std::int64_t>(layout_.getStructLayout(record)->getElementOffset(index->immediate)));
        continue;
      }
      const auto scale = static_cast<std::int64_t>(step.getSequentialElementStride(layout_));
      if (index->is_constant()) {
        advance(index->signed_value(), scale);
      } else if (scale != 0) {
        p.terms.push_back({index, scale, (index->op == Op::SExt || index->op == Op::ZExt) && scale <= (near >> 32)});
      }
    }
    value = element->getPointerOperand();
  }
  if (overflowed || p.constant > near || p.constant < -near) p.constant = far - (far % unit_of(p.targets.granule));

  const Targets start = points_to_.of(value, *current_);
  if (llvm::isa<llvm::PHINode, llvm::SelectInst>(value) && !start.is_address) {
    p.terms.push_back({values_.at(value)[0], unit_of(start.granule), true});
    if (start.is_static()) return p;
    p.root_number = values_.at(value)[1];
    p.address = b_.i64(0);
    for (const std::uint32_t root : start.roots) {
      Node* is_here = b_.with(Op::Eq, p.root_number, root + 1);
      p.address = b_.select(is_here, root_address(root), p.address);
    }
  } else if (!start.is_static()) {
    // A function's address is of no use here, but it is not null.
    p.address =
        llvm::isa<llvm::Constant>(value) ? b_.i64(llvm::isa<llvm::Function>(value) ? 1 : 0) : values_.at(value)[0];
    p.address_granule = start.granule;
  }
  return p;
}

ir::Node* Importer::root_address(std::uint32_t root) {
  const ir::Root& described = result_.roots[root];
  return described.space == ir::Space::Global ? b_.emit(Op::Argument, Type::I64, {}, described.argument_offset)
                                              : result_.constant(Type::I64, abi::virtual_address(root));
}

/// The same pointer, counted from the start of the root that it is known to be in.
Pointer Importer::in_root(Pointer p, std::uint32_t root) {
  if (p.address == nullptr) return p;
  if (p.address_granule != 0) {
    const int zeros = std::countr_zero(p.address_granule);
    p.terms.push_back(
        {b_.with(Op::AShr, b_.sub(p.address, root_address(root)), zeros), std::int64_t{1} << zeros, true});
  }
  p.address = nullptr;
  return p;
}

/// The terms, in units that divide their scales, plus `constant` units. It wraps unless `stays_near`.
ir::Node* Importer::sum(const Pointer& p, std::int64_t unit, std::int64_t constant) {
  Node* total = b_.i64(0);
  for (const Pointer::Term& term : llvm::reverse(p.terms))
    total = b_.add(total, b_.with(Op::Mul, term.index, term.scale / unit));
  return b_.with(Op::Add, total, constant);
}

ir::Node* Importer::stays_near(const Pointer& p) {
  Node* all = b_.boolean(true);
  for (const Pointer::Term& term : p.terms) {
    if (!term.bounded) all = b_.both(all, within(b_, term.index, (near / term.scale) + 1));
  }
  return all;
}

/// The pointer's offset from where it started, in units that divide its granule.
ir::Node* Importer::saturated(const Pointer& p, std::int64_t unit) {
  Node* offset = sum(p, unit, p.constant / unit);
  // Small steps from a saturated offset would need years to wrap, so a loop over an iterator pays nothing.
  if (p.terms.empty() || (p.terms.size() == 1 && p.terms[0].bounded && std::abs(p.constant) <= 4096)) return offset;
  Node* terms_near = stays_near(p);
  return b_.select(b_.both(terms_near, within(b_, offset, (near / unit) + 1)), offset, b_.i64(far / unit));
}

ir::Node* Importer::address(const Pointer& p) {
  if (p.address == nullptr || p.root_number != nullptr) {
    const std::int64_t unit = unit_of(p.targets.granule);
    Node* start = p.address != nullptr ? p.address : root_address(*p.targets.roots.begin());
    return b_.add(start, b_.with(Op::Mul, saturated(p, unit), unit));
  }
  if (p.terms.empty() && std::abs(p.constant) <= 4096) return b_.with(Op::Add, p.address, p.constant);
  Node* offset = extend_sign(b_, p.address, 48);
  Pointer moved = p;
  moved.terms.push_back({offset, 1, true});
  Node* root_bits = b_.sub(p.address, offset);
  return b_.add(root_bits, saturated(moved, 1));
}

/// The form that a phi or a select has.
Pieces Importer::merge_pieces(const llvm::Instruction& merge) {
  Pieces shape = pieces(merge.getType());
  if (!merge.getType()->isPointerTy()) return shape;
  const Targets targets = points_to_.of(&merge, merge);
  if (!targets.is_static() && !targets.is_address) shape.push_back(Piece(shape.front()));
  return shape;
}

/// One side of a phi or a select, in the form that the whole has.
Parts Importer::merge_input(const llvm::Instruction& merge, const llvm::Value* side) {
  if (!merge.getType()->isPointerTy()) return parts(side);
  const Targets targets = points_to_.of(&merge, merge);
  if (targets.is_address) return parts(side);
  const Pointer p = pointer(side);
  Node* offset = saturated(p, unit_of(targets.granule));
  if (targets.is_static()) return {offset};
  if (p.root_number != nullptr) return {offset, p.root_number};
  return {offset, b_.i64(p.address != nullptr ? 0 : *p.targets.roots.begin() + 1)};
}

bool Importer::is_in_buffer(const Pointer& p) const {
  return result_.roots[*p.targets.roots.begin()].space == ir::Space::Global;
}

ir::Node* Importer::handle_word(const Pointer& p, std::size_t offset) {
  return b_.emit(Op::Argument, Type::I64, {}, result_.roots[*p.targets.roots.begin()].argument_offset + offset);
}

/// The offset in the allocation that the pointer's buffer is a slice of.
ir::Node* Importer::place_in_storage(const Pointer& p) {
  Node* start = handle_word(p, offsetof(Handle, offset_bytes));
  return b_.add(start, saturated(p, 1));
}

ir::Node* Importer::compare_pointers(const llvm::ICmpInst& compare) {
  const Pointer x = pointer(compare.getOperand(0));
  const Pointer y = pointer(compare.getOperand(1));
  const auto compare_as = [&](llvm::CmpInst::Predicate predicate, const auto& key) {
    Node* left = key(x);
    return integer_compare(predicate, left, key(y), 64);
  };
  if (x.address == nullptr && y.address == nullptr) {
    if (x.targets.roots == y.targets.roots) {
      const std::int64_t unit = unit_of(std::gcd(x.targets.granule, y.targets.granule));
      return compare_as(compare.getSignedPredicate(), [&](const Pointer& p) { return saturated(p, unit); });
    }
    if (is_in_buffer(x) && is_in_buffer(y)) {
      // Two buffers may be slices of one allocation.
      const auto storage = [&](const Pointer& p) { return handle_word(p, offsetof(Handle, storage)); };
      Node* together = compare_as(llvm::CmpInst::ICMP_EQ, storage);
      Node* apart = compare_as(compare.getPredicate(), storage);
      return b_.select(together,
                       compare_as(compare.getSignedPredicate(), [&](const Pointer& p) { return place_in_storage(p); }),
                       apart);
    }
  }
  if (compare.isEquality() && x.address == nullptr && llvm::isa<llvm::ConstantPointerNull>(compare.getOperand(1))) {
    return b_.boolean(compare.getPredicate() == llvm::CmpInst::ICMP_NE);
  }
  return compare_as(compare.getPredicate(), [&](const Pointer& p) { return address(p); });
}

/// The difference of two pointers, if that is what this is; in elements, if it is the division that follows one.
ir::Node* Importer::subtract_pointers(const llvm::Instruction& instruction) {
  const auto* divisor = instruction.getOpcode() == llvm::Instruction::SDiv
                            ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
                            : nullptr;
  const auto* difference =
      llvm::dyn_cast<llvm::Operator>(divisor != nullptr ? instruction.getOperand(0) : &instruction);
  if (difference == nullptr || difference->getOpcode() != llvm::Instruction::Sub ||
      !difference->getType()->isIntegerTy(64))
    return nullptr;
  const auto* left = llvm::dyn_cast<llvm::PtrToIntOperator>(difference->getOperand(0));
  const auto* right = llvm::dyn_cast<llvm::PtrToIntOperator>(difference->getOperand(1));
  if (left == nullptr || right == nullptr) return nullptr;

  const Pointer x = pointer(left->getPointerOperand());
  const Pointer y = pointer(right->getPointerOperand());
  if (x.address != nullptr || y.address != nullptr) return nullptr;
  if (x.targets.roots != y.targets.roots) {
    if (divisor != nullptr || !is_in_buffer(x) || !is_in_buffer(y)) return nullptr;
    Node* end = place_in_storage(x);
    return b_.sub(end, place_in_storage(y));
  }
  const std::int64_t unit = divisor != nullptr ? divisor->getSExtValue() : 1;
  if (unit <= 0 || std::gcd(x.targets.granule, y.targets.granule) % unit != 0) return nullptr;
  Node* end = saturated(x, unit);
  return b_.sub(end, saturated(y, unit));
}

}  // namespace dc::compiler
