#pragma once

#include "passes/facts.hpp"

namespace dc::simd {

/// How a value differs between the lanes that are running.
struct Shape {
  enum Kind : std::uint8_t {
    Uniform,  ///< It is one scalar.
    Linear,   ///< It is `base + lane * stride`, wrapping as its type does.
    Varying,
  };

  Kind kind = Uniform;
  std::int64_t stride = 0;
  /// If false, the line is only a guess, which a scalar test confirms for each vector. `min(x + 1, width - 1)` is
  /// linear away from the border, and `i / width` has a stride of 0 within a row.
  bool certain = true;
  /// The line is the value read as a signed number, with no wrapping.
  bool exact = true;
  unsigned guesses = 0;  ///< How deep the guess is.

  bool divides = false;  ///< The guess spares a division, so it is worth testing even where a vector is wanted.

  bool operator==(const Shape&) const = default;
};

/// Finds the shape of each value, and the constructs in which lanes part ways.
class Shapes {
 public:
  /// With one lane, everything is uniform.
  Shapes(const ir::Function& fn, bool has_lanes);

  [[nodiscard]] const Shape& operator[](const ir::Node* value) const { return shapes_[value->id]; }
  [[nodiscard]] bool is_uniform(const ir::Node* value) const { return (*this)[value].kind == Shape::Uniform; }
  [[nodiscard]] bool is_linear(const ir::Node* value) const { return (*this)[value].kind == Shape::Linear; }

  /// Lanes can leave it at different times or by different ways, so a jump to it cannot be a branch.
  [[nodiscard]] bool diverges(const ir::Node* construct) const { return diverges_[construct->id]; }
  /// Some jump goes past its end, so fewer lanes may come out than went in.
  [[nodiscard]] bool leaks(const ir::Node* construct) const { return leaks_[construct->id]; }
  /// All the lanes that take another turn of the loop do so at one jump.
  [[nodiscard]] bool repeats_together(const ir::Node* loop) const { return !repeats_apart_[loop->id]; }
  /// Every lane holds the same bytes in this private root.
  [[nodiscard]] bool is_uniform_root(std::uint32_t root) const { return !varying_roots_[root]; }

  [[nodiscard]] const passes::Facts& facts() const { return facts_; }

 private:
  void visit(const ir::Region& region);
  void visit_jump(const ir::Node* jump);
  [[nodiscard]] Shape of_pure(const ir::Node* node) const;
  [[nodiscard]] Shape of_effect(const ir::Node* node) const;
  void receive(const ir::Node* carried, const Shape& incoming);
  void raise(std::vector<bool>& flags, std::size_t index);

  const ir::Function& fn_;
  passes::Facts facts_;
  std::vector<Shape> shapes_;
  std::vector<bool> received_;
  std::vector<bool> diverges_;
  std::vector<bool> leaks_;
  std::vector<bool> repeats_apart_;
  std::vector<bool> varying_roots_;
  std::vector<const ir::Node*> enclosing_;
  bool changed_ = true;
};

}  // namespace dc::simd
