#include <llvm/Support/MathExtras.h>

#include <numeric>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using ir::Op;
using ir::Type;
using llvm::AtomicOrdering;

/// Only a CPU's scalar code will run it.
bool moves_unaligned(const KernelSource& kernel) {
  return (kernel.flags & abi::cpu_only) != 0 && (kernel.flags & abi::serial) != 0;
}

/// The scalars that hold a value in memory.
Pieces in_memory(const Pieces& value, std::uint64_t alignment, const KernelSource& kernel) {
  if (moves_unaligned(kernel)) alignment = 8;
  Pieces words;
  for (const Piece& piece : value) {
    const int end = piece.offset + piece.bits;
    for (int offset = piece.offset / 8 * 8; offset < end;) {
      const std::uint64_t left = (end - offset + 7) / 8;
      const int bits = 8 * static_cast<int>(std::min(std::bit_floor(left), llvm::MinAlign(alignment, offset / 8)));
      const bool whole = ir::is_float(piece.type) && bits == piece.bits;
      words.push_back({whole ? piece.type : ir::integer_type(bits), offset, bits});
      offset += bits;
    }
  }
  return words;
}

ir::Access advanced(ir::Access access, const Piece& word) {
  access.offset += word.offset / 8;
  access.alignment = llvm::MinAlign(access.alignment, word.offset / 8);
  return access;
}

abi::Order order_of(AtomicOrdering ordering) {
  switch (ordering) {
    case AtomicOrdering::Acquire: return abi::Order::acquire;
    case AtomicOrdering::Release: return abi::Order::release;
    case AtomicOrdering::AcquireRelease: return abi::Order::acq_rel;
    case AtomicOrdering::SequentiallyConsistent: return abi::Order::seq_cst;
    default: return abi::Order::relaxed;
  }
}

std::optional<abi::AtomicOp> op_of(llvm::AtomicRMWInst::BinOp op) {
  using enum llvm::AtomicRMWInst::BinOp;
  switch (op) {
    case Xchg: return abi::AtomicOp::exchange;
    case Add:
    case Sub:
    case FAdd:
    case FSub: return abi::AtomicOp::add;
    case And: return abi::AtomicOp::bit_and;
    case Or: return abi::AtomicOp::bit_or;
    case Xor: return abi::AtomicOp::bit_xor;
    case Min:
    case FMin: return abi::AtomicOp::min;
    case Max:
    case FMax: return abi::AtomicOp::max;
    case UMin: return abi::AtomicOp::umin;
    case UMax: return abi::AtomicOp::umax;
    default: return std::nullopt;
  }
}

}  // namespace

Parts Importer::in_each_root(const Pointer& p, const std::function<Parts(const Pointer&, std::uint32_t)>& each,
                             const std::function<Parts()>& otherwise) {
  if (p.address == nullptr) return each(p, *p.targets.roots.begin());
  // An offset may be a little negative, so the root's number is found by rounding.
  Node* number = p.root_number != nullptr ? p.root_number
                                          : b_.with(Op::LShr, b_.with(Op::Add, p.address, std::int64_t{1} << 47), 48);
  Node* dispatch = b_.construct(Op::Block);
  for (const Piece& piece : pieces(current_->getType())) {
    if (!llvm::isa<llvm::AtomicCmpXchgInst>(current_) || dispatch->results.empty())
      result_.add_result(dispatch, piece.type);
  }
  const auto leave = [&](const Parts& value) {
    if (!b_.terminated()) b_.exit(dispatch, {value.begin(), value.end()});
  };
  b_.fill(dispatch, 0, [&] {
    for (const std::uint32_t root : p.targets.roots)
      b_.when(b_.with(Op::Eq, number, root + 1), [&] { leave(each(in_root(p, root), root)); });
    leave(otherwise());
  });
  return {dispatch->results.begin(), dispatch->results.end()};
}

/// Checks and emits an access through a pointer.
Parts Importer::access(const llvm::Value* where, std::uint64_t bytes, std::uint64_t alignment, bool writes,
                       const Transfer& transfer) {
  const Pointer p = pointer(where);
  if (p.targets.roots.empty() && !p.address->is_constant() && p.root_number == nullptr) {
    refuse(*current_,
           "follows a pointer that it read from memory, which the host made; store an index into a dc::Buffer instead");
  }
  return in_each_root(
      p,
      [&](const Pointer& inside, std::uint32_t root) {
        return access_root(inside, root, bytes, alignment, writes, transfer);
      },
      [&] { return fail("access through a null or invalid pointer"), Parts{}; });
}

Parts Importer::peek(const llvm::Value* where) {
  const auto nothing = [&] { return Parts{b_.i64(0), b_.i64(0)}; };
  const auto in_root = [&](const Pointer& p, std::uint32_t root) {
    if (result_.roots[root].space != ir::Space::Global) return nothing();
    Node* index = sum(p, 1, p.constant);
    Node* fits = b_.apply(Op::ULt, {index, b_.with(Op::SMax, b_.with(Op::Sub, root_bytes(root), 15), 0)});
    Node* choice = b_.construct(Op::If, {b_.both(stays_near(p), fits)});
    const auto word = [&](std::uint64_t offset) {
      return b_.emit({.op = Op::Load, .type = Type::I64, .access = {root, 1, offset, 1}}, {index});
    };
    const Parts words{result_.add_result(choice, Type::I64), result_.add_result(choice, Type::I64)};
    b_.fill(choice, 0, [&] { b_.exit(choice, {word(0), word(8)}); });
    b_.fill(choice, 1, [&] { b_.exit(choice, {b_.i64(0), b_.i64(0)}); });
    return words;
  };
  return moves_unaligned(kernel_) ? in_each_root(pointer(where), in_root, nothing) : nothing();
}

ir::Node* Importer::root_bytes(std::uint32_t root) {
  const ir::Root& described = result_.roots[root];
  Node* bytes = result_.constant(Type::I64, described.element_bytes);
  if (described.space == ir::Space::Global)
    return b_.mul(b_.emit(Op::Argument, Type::I64, {}, described.argument_offset + 8), bytes);
  if (described.sizing == abi::Sizing::launch) return b_.emit(Op::SharedBytes, Type::I64);
  for (std::uint64_t axis = 0; axis < 3 && described.sizing == abi::Sizing::per_item; ++axis) {
    bytes = b_.mul(bytes, b_.emit(Op::GroupSize, Type::I64, {}, axis));
  }
  return bytes;
}

Parts Importer::access_root(const Pointer& p, std::uint32_t root, std::uint64_t bytes, std::uint64_t alignment,
                            bool writes, const Transfer& transfer) {
  ir::Root& described = result_.roots[root];
  const bool is_buffer = described.space == ir::Space::Global;
  const std::string what = (writes ? "write to '" : "read of '") + described.name + "'";
  if (writes && (is_buffer ? kernel_.buffers[root].read_only
                           : described.space == ir::Space::Constant || described.space == ir::Space::Arguments)) {
    fail(what + ", which is constant");
  }

  if (writes && is_buffer && (kernel_.flags & abi::query) != 0 && kernel_.buffers[root].holds_pointers &&
      points_to_.any_escapes()) {
    refuse(*current_,
           "keeps rows of a query that hold a pointer, or a struct with a std::string_view in it; give each string as "
           "a std::string_view column of its own, in a std::tuple");
  }

  // Index in the buffer's elements if the access stays inside one, since the user's own tests are in those too.
  const auto element = static_cast<std::int64_t>(described.element_bytes);
  const auto size = static_cast<std::int64_t>(bytes);
  std::int64_t stride = 0;
  for (const Pointer::Term& term : p.terms) stride = std::gcd(stride, term.scale);
  const bool by_element =
      is_buffer && stride % element == 0 && static_cast<std::int64_t>(llvm::mod(p.constant, element)) + size <= element;
  std::int64_t unit = by_element ? element : stride;
  if (unit == 0) unit = p.constant % size == 0 ? size : 1;
  const auto offset = static_cast<std::int64_t>(llvm::mod(p.constant, unit));
  Node* index = sum(p, unit, (p.constant - offset) / unit);

  if (described.space == ir::Space::Arguments) alignment = std::min(alignment, described.alignment);
  if (!is_buffer) described.alignment = std::max(described.alignment, alignment);
  const std::uint64_t proven = llvm::MinAlign(described.alignment, stride | p.constant);
  if ((kernel_.flags & abi::unchecked) == 0) {
    if (p.terms.size() > 1 || (p.terms.size() == 1 && stride != unit))
      fault_unless(stays_near(p), what + " is far out of range");
    Node* extent =
        by_element
            ? b_.emit(Op::Argument, Type::I64, {}, described.argument_offset + 8)
            : b_.with(Op::UDiv, b_.with(Op::SMax, b_.with(Op::Add, root_bytes(root), unit - offset - size), 0), unit);
    const bool spans_several = !by_element && offset + size > unit;
    check(index, extent,
          spans_several ? site(abi::SiteKind::span, std::to_string(size) + "-byte " + what)
                        : site(abi::SiteKind::range, what));
    if (proven < alignment) {
      // Steps that keep the alignment are left out, so that the test can be made once for the launch.
      Pointer uneven = p;
      llvm::erase_if(uneven.terms,
                     [&](const Pointer::Term& term) { return term.scale % static_cast<std::int64_t>(alignment) == 0; });
      Node* low_bits = b_.with(Op::And, b_.add(root_address(root), sum(uneven, 1, p.constant)),
                               static_cast<std::int64_t>(alignment - 1));
      fault_unless(b_.with(Op::Eq, low_bits, 0),
                   what + " is misaligned: it needs a multiple of " + std::to_string(alignment) + " bytes");
    }
  }
  return transfer(
      {root, static_cast<std::uint64_t>(unit), static_cast<std::uint64_t>(offset), std::max(proven, alignment)}, index);
}

Parts Importer::load(const llvm::LoadInst& instruction) {
  if (instruction.isAtomic()) {
    return atomic(Op::AtomicLoad, {.order = order_of(instruction.getOrdering())}, instruction.getPointerOperand(),
                  instruction.getType(), {});
  }
  const Pieces value = pieces(instruction.getType());
  const std::uint64_t bytes = layout_.getTypeStoreSize(instruction.getType());
  return access(instruction.getPointerOperand(), bytes, instruction.getAlign().value(), false,
                [&](ir::Access place, Node* index) {
                  const ir::Root& root = result_.roots[place.root];
                  const std::uint64_t start = (index->immediate * place.scale) + place.offset;
                  const bool is_argument = root.space == ir::Space::Arguments && index->is_constant() &&
                                           start < root.element_bytes && start + bytes <= root.element_bytes;
                  const bool is_shared = root.space == ir::Space::Global || root.space == ir::Space::Group;
                  const Op op = instruction.isVolatile() && is_shared ? Op::AtomicLoad : Op::Load;
                  const Pieces words = in_memory(value, place.alignment, kernel_);
                  Parts read;
                  for (const Piece& word : words) {
                    read.push_back(
                        is_argument ? b_.emit(Op::Argument, word.type, {}, start + (word.offset / 8))
                                    : b_.emit({.op = op, .type = word.type, .access = advanced(place, word)}, {index}));
                  }
                  return recut(b_, read, words, value);
                });
}

void Importer::store(const llvm::StoreInst& instruction) {
  llvm::Type* type = instruction.getValueOperand()->getType();
  const Parts value = parts(instruction.getValueOperand());
  if (instruction.isAtomic()) {
    atomic(Op::AtomicStore, {.order = order_of(instruction.getOrdering())}, instruction.getPointerOperand(), type,
           value);
    return;
  }
  access(instruction.getPointerOperand(), layout_.getTypeStoreSize(type), instruction.getAlign().value(), true,
         [&](ir::Access place, Node* index) {
           const Pieces words = in_memory(pieces(type), place.alignment, kernel_);
           const Parts written = recut(b_, value, pieces(type), words);
           const Op op = instruction.isVolatile() && result_.roots[place.root].space != ir::Space::Private
                             ? Op::AtomicStore
                             : Op::Store;
           for (std::size_t i = 0; i < words.size(); ++i)
             b_.emit({.op = op, .access = advanced(place, words[i])}, {index, written[i]});
           return Parts{};
         });
}

Parts Importer::atomic(Op op, ir::AtomicMode mode, const llvm::Value* where, llvm::Type* type, const Parts& operands) {
  const Pieces shape = pieces(type);
  const Type value = shape.front().type;
  if (shape.size() != 1 || value == Type::F16 || value == Type::BF16) {
    refuse(
        *current_,
        "has an atomic operation on a type that devices lack it for; use an integer of up to 64 bits, float or double");
  }
  // Exchanges compare bits, even those of floats.
  const Type held = op == Op::CompareExchange ? ir::integer_type(ir::bit_width(value)) : value;
  return access(
      where, ir::size_bytes(value), ir::size_bytes(value), op != Op::AtomicLoad, [&](ir::Access place, Node* index) {
        std::vector<Node*> all{index};
        for (Node* operand : operands) all.push_back(b_.bitcast(operand, held));
        ir::AtomicMode here = mode;
        if (result_.roots[place.root].space != ir::Space::Global) here.scope = abi::Scope::group;
        Node* old =
            b_.emit({.op = op, .type = op == Op::AtomicStore ? Type::Void : held, .access = place, .atomic = here},
                    std::move(all));
        return op == Op::AtomicStore ? Parts{} : Parts{b_.bitcast(old, value)};
      });
}

Parts Importer::atomic(const llvm::Instruction& instruction) {
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    b_.emit({.op = Op::Fence, .atomic = {.order = order_of(fence->getOrdering())}});
    return {};
  }
  if (const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    Node* expected = scalar(exchange->getCompareOperand());
    Node* old =
        atomic(Op::CompareExchange, {.order = order_of(exchange->getMergedOrdering())}, exchange->getPointerOperand(),
               exchange->getCompareOperand()->getType(), {expected, scalar(exchange->getNewValOperand())})[0];
    return {old, b_.apply(Op::Eq, {old, expected})};
  }
  const auto& update = llvm::cast<llvm::AtomicRMWInst>(instruction);
  const auto op = op_of(update.getOperation());
  if (!op) refuse(instruction, "has an atomic operation that devices lack; write it as a loop of compare_exchange");
  Node* value = scalar(update.getValOperand());
  if (update.getOperation() == llvm::AtomicRMWInst::Sub) value = b_.sub(b_.integer(value->type, 0), value);
  if (update.getOperation() == llvm::AtomicRMWInst::FSub) value = float_arithmetic(Op::FNeg, {value});
  return atomic(Op::Atomic, {*op, order_of(update.getOrdering())}, update.getPointerOperand(), update.getType(),
                {value});
}

}  // namespace dc::compiler
