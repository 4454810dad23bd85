// Short runs of IR that several passes write.
#pragma once

#include "ir/builder.hpp"

namespace dc::passes {

/// The item's number in its group, with x varying fastest, as an i32.
ir::Node* linear_id(ir::Builder& b);
ir::Node* group_items(ir::Builder& b);
/// In a grid kernel, as an i64.
ir::Node* global_id(ir::Builder& b, std::uint64_t axis);

ir::Node* bits_of(ir::Builder& b, ir::Node* value);
/// Shuffles a number of up to 64 bits.
ir::Node* shuffle(ir::Builder& b, ir::Node* value, ir::Node* lane);
/// What an atomic leaves in memory that held `old`.
ir::Node* atomic_result(ir::Builder& b, abi::AtomicOp op, ir::Node* old, ir::Node* value);

/// A private root of one scalar, which may be a bool.
class Slot {
 public:
  Slot() = default;
  Slot(ir::Function& fn, const std::string& name, ir::Type type);

  void store(ir::Builder& b, ir::Node* value) const;
  [[nodiscard]] ir::Node* load(ir::Builder& b) const;

 private:
  [[nodiscard]] ir::Type in_memory() const { return type_ == ir::Type::Bool ? ir::Type::I8 : type_; }

  ir::Type type_ = ir::Type::Void;
  ir::Access access_;
};

}  // namespace dc::passes
