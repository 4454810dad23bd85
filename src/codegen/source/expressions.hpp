#pragma once

#include <string>
#include <vector>

#include "codegen/source/dialect.hpp"

namespace dc::source {

/// Lower-case letters, digits and single underscores, starting with a letter; empty if `name` has none of those.
std::string identifier(std::string_view name);

/// The text of a function's values. A value is a variable, unless it is short, has no name of the user's and is used
/// once on its own line: then its text goes in its user's.
class Expressions {
 public:
  /// `helpers` collects the definitions that the text needs.
  Expressions(const ir::Function& fn, const Target& target, bool arguments_in_memory,
              std::vector<std::string_view>& helpers);

  static std::string type(ir::Type type);
  /// That of a wide access.
  static std::string vector_type(const ir::Node& access);
  [[nodiscard]] std::string root(std::uint32_t index) const;
  [[nodiscard]] std::string_view qualifier(ir::Space space) const;

  /// Gives a value a variable, and returns its name.
  const std::string& name(const ir::Node& value);
  void alias(const ir::Node& value, std::string text) { texts_[value.id] = std::move(text); }
  /// Keeps `text` for the value's user, if it is one that needs no variable.
  bool defer(const ir::Node& value, const std::string& text);
  [[nodiscard]] std::string use(const ir::Node& value) const;

  /// An op, by its rule.
  std::string spell(const ir::Node& node);
  /// The memory that a node accesses, as an lvalue.
  [[nodiscard]] std::string place(const ir::Node& node) const;
  /// The type of a private root that is only ever one value, and is therefore a variable; otherwise void.
  [[nodiscard]] ir::Type variable_type(std::uint32_t root) const { return variables_[root].value_or(ir::Type::Void); }

 private:
  void find_inline_values(const ir::Region& region, const std::vector<std::uint32_t>& uses);
  [[nodiscard]] std::string literal(const ir::Node& constant) const;
  [[nodiscard]] std::string operand(const ir::Node& value, char form, bool delimited) const;
  [[nodiscard]] std::string field(const ir::Node& node, char letter) const;

  const ir::Function& fn_;
  const Target& target_;
  bool arguments_in_memory_;
  std::vector<std::string_view>& helpers_;
  std::vector<std::string> texts_;
  std::vector<bool> inlined_;
  std::vector<std::optional<ir::Type>> variables_;
  unsigned variable_count_ = 0;
};

}  // namespace dc::source
