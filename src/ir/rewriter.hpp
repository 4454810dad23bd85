#pragma once

#include "ir/builder.hpp"

namespace dc::ir {

/// Copies a function node by node. A pass overrides `rewrite` for the nodes that it changes. A region may be copied
/// several times; each copy of a node replaces the last in the mapping.
class Rewriter {
 public:
  explicit Rewriter(const Function& source);
  /// Copies into a function that someone else is building. Such a rewriter has no `run`.
  Rewriter(const Function& source, Builder& into);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  Rewriter(Rewriter&&) = delete;
  Rewriter& operator=(Rewriter&&) = delete;
  virtual ~Rewriter() = default;

  /// Copies the body and gives up the new function.
  Function run();

 protected:
  /// Emits what stands for `node`, and returns its value, if it has one.
  virtual Node* rewrite(const Node& node) { return copy(node); }

  /// What the copy of `node` has, for a function that numbers its roots, sites or files otherwise.
  virtual Attributes attributes_of(const Node& node) { return node.attributes(); }

  /// Emits `node` with mapped operands. Its regions go through `rewrite`.
  Node* copy(const Node& node);
  void copy(const Region& region);

  /// The new value of an old one; likewise for a construct.
  [[nodiscard]] Node* mapped(const Node* old);
  [[nodiscard]] std::vector<Node*> mapped(const std::vector<Node*>& old);
  void map(const Node* old, Node* replacement) { mapping_[old->id] = replacement; }
  void map(const std::vector<Node*>& old, const std::vector<Node*>& replacements);

 private:
  Function own_;
  Builder own_builder_{own_};

 protected:
  // NOLINTBEGIN(*-non-private-member-variables-in-classes): the working state of every pass.
  const Function& source;
  Function& result;
  Builder& b;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  std::vector<Node*> mapping_;
};

Function clone(const Function& fn);

/// Emits the body of the helper `callee`, which has no roots or sites, and returns its value.
Node* inline_call(Builder& b, const Function& callee, const std::vector<Node*>& arguments);

}  // namespace dc::ir
