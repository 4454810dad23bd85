#pragma once

#include "fusion/kernel.hpp"
#include "ir/builder.hpp"

namespace dc::fusion {

/// A new kernel while the code of others is copied into it. It has one root for each part of a buffer that they use.
class Assembly {
 public:
  /// It takes its name, its mode and its shape from `model`.
  Assembly(const Kernel& model, std::span<const Kernel* const> parts);
  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;
  ~Assembly() = default;

  [[nodiscard]] ir::Builder& builder() { return b_; }
  [[nodiscard]] Launch& launch() { return launch_; }

  /// A new argument with this value.
  ir::Node* parameter(ir::Type type, std::uint64_t bits);
  /// An i32 that may change with the sizes of the launch. A small one is more likely part of a stencil's shape, and
  /// is a constant.
  ir::Node* number(std::int64_t value);

  // What stands here for something of a part.
  [[nodiscard]] std::uint32_t buffer_root(const Kernel& part, std::uint32_t root) const;
  ir::Node* argument(const Kernel& part, const ir::Node& node);
  ir::Location location(const Kernel& part, ir::Location location);
  ir::Attributes attributes(const Kernel& part, const ir::Node& node);

  SharedKernel finish();

 private:
  /// Returns where the bytes lie in the argument block.
  std::uint64_t append(const void* bytes, std::size_t size_bytes, std::size_t alignment);
  ir::Access access(const Kernel& part, ir::Access access);

  ir::Function fn_;
  ir::Builder b_{fn_};
  Launch launch_;
  std::map<std::pair<const Kernel*, std::uint32_t>, std::uint32_t> roots_;
  std::map<std::tuple<const Kernel*, std::uint64_t, ir::Type>, std::uint64_t> arguments_;
  std::map<std::int64_t, std::uint64_t> numbers_;
  std::map<const Kernel*, std::uint64_t> blocks_;  ///< Where a part's whole argument block lies, if it indexes into it.
  std::optional<std::uint32_t> arguments_root_;
};

}  // namespace dc::fusion
