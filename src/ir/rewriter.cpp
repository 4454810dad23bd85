#include "ir/rewriter.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace dc::ir {
namespace {

/// Emits a copy of `node`. `lookup` gives the copy of a value, `record` notes one, and `copy_region` recurses.
template <class Lookup, class Record, class CopyRegion>
Node* copy_node(Builder& b, const Node& node, Attributes attributes, Lookup lookup, Record record,
                CopyRegion copy_region) {
  std::vector<Node*> operands;
  operands.reserve(node.operands.size());
  for (const Node* operand : node.operands) operands.push_back(lookup(operand));
  Node* copy = is_construct(node.op) ? b.construct(node.op, std::move(operands))
                                     : b.emit(std::move(attributes), std::move(operands));
  record(&node, copy);
  if (node.target != nullptr) copy->target = lookup(node.target);
  for (std::size_t i = 0; i < node.params.size(); ++i) {
    copy->params[i]->name = node.params[i]->name;
    record(node.params[i], copy->params[i]);
  }
  for (const Node* old : node.results) {
    Node* fresh = b.function().add_result(copy, old->type);
    fresh->name = old->name;
    record(old, fresh);
  }
  for (std::size_t i = 0; i < node.regions.size(); ++i) b.fill(copy, i, [&] { copy_region(node.regions[i]); });
  return copy;
}

}  // namespace

Rewriter::Rewriter(const Function& source)
    : own_(static_cast<const Declaration&>(source)),
      source(source),
      result(own_),
      b(own_builder_),
      mapping_(source.node_count()) {
  for (const Node* param : source.params) map(param, result.add_param(nullptr, param->type));
}

Rewriter::Rewriter(const Function& source, Builder& into)
    : source(source), result(into.function()), b(into), mapping_(source.node_count()) {}

Function Rewriter::run() {
  copy(source.body);
  return std::move(result);
}

Node* Rewriter::copy(const Node& node) {
  return copy_node(
      b, node, attributes_of(node), [&](const Node* old) { return mapped(old); },
      [&](const Node* old, Node* fresh) { map(old, fresh); }, [&](const Region& region) { copy(region); });
}

void Rewriter::copy(const Region& region) {
  for (const Node* node : region) {
    if (b.terminated()) return;
    b.location = node->location;
    if (Node* value = rewrite(*node)) map(node, value);
  }
}

Node* Rewriter::mapped(const Node* old) {
  if (old->is_constant()) return result.constant(old->type, old->immediate);
  Node* fresh = mapping_[old->id];
  if (fresh == nullptr) {
    throw std::logic_error(
        fmt::format("a pass over '{}' used a '{}' that it had not copied", source.name, info(old->op).text));
  }
  return fresh;
}

std::vector<Node*> Rewriter::mapped(const std::vector<Node*>& old) {
  std::vector<Node*> fresh;
  fresh.reserve(old.size());
  for (const Node* node : old) fresh.push_back(mapped(node));
  return fresh;
}

void Rewriter::map(const std::vector<Node*>& old, const std::vector<Node*>& replacements) {
  for (std::size_t i = 0; i < old.size(); ++i) map(old[i], replacements[i]);
}

Function clone(const Function& fn) { return Rewriter(fn).run(); }

Node* inline_call(Builder& b, const Function& callee, const std::vector<Node*>& arguments) {
  std::vector<Node*> mapping(callee.node_count());
  for (std::size_t i = 0; i < arguments.size(); ++i) mapping[callee.params[i]->id] = arguments[i];
  const auto lookup = [&](const Node* old) {
    return old->is_constant() ? b.function().constant(old->type, old->immediate) : mapping[old->id];
  };
  const auto record = [&](const Node* old, Node* fresh) { mapping[old->id] = fresh; };

  Node* call = b.construct(Op::Block);
  const std::function<void(const Region&)> copy_region = [&](const Region& region) {
    for (const Node* node : region) {
      if (node->op == Op::Return) {
        if (call->results.empty()) b.function().add_result(call, node->operands[0]->type);
        b.exit(call, {lookup(node->operands[0])});
      } else {
        Attributes attributes = node->attributes();
        attributes.location = {};  // The caller's line stands for the whole body.
        copy_node(b, *node, std::move(attributes), lookup, record, copy_region);
      }
    }
  };
  b.fill(call, 0, [&] { copy_region(callee.body); });
  return call->results[0];
}

}  // namespace dc::ir
