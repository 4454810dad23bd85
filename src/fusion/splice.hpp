#pragma once

#include "fusion/assembly.hpp"
#include "ir/rewriter.hpp"

namespace dc::fusion {

/// An item's ids. One that is null is that of the item that is running.
using Ids = std::array<ir::Node*, 3>;

/// Copies one item's run of a kernel into an assembly, without the checks that always pass.
class Splice : public ir::Rewriter {
 public:
  Splice(Assembly& assembly, const Kernel& part, const Ids& ids = {})
      : Rewriter(*part.code, assembly.builder()), assembly(assembly), part(part), ids_(ids) {}

  /// Afterwards the builder is where the item goes when it returns.
  void emit();

  /// What a value of the part has become.
  [[nodiscard]] ir::Node* value(const ir::Node* old) { return mapped(old); }

 protected:
  ir::Node* rewrite(const ir::Node& node) override;
  ir::Attributes attributes_of(const ir::Node& node) override { return assembly.attributes(part, node); }

  /// These tell of the item's way out: a jump to the end of `block`, and the end itself. Without an early return
  /// neither is called.
  virtual void leaves(ir::Node* /*jump*/) {}
  virtual void arrives(ir::Node* /*block*/) {}

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  Assembly& assembly;
  const Kernel& part;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  Ids ids_;
  ir::Node* end_ = nullptr;
};

}  // namespace dc::fusion
