#include "backends/cuda/api.hpp"

#include <fmt/core.h>

#include <utility>

namespace dc::cuda {
namespace {

std::string describe(const Api& driver, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver.error_name(result, &name) != success || driver.error_text(result, &text) != success) {
    return fmt::format("error {}", result);
  }
  return fmt::format("{} ({}, {})", text, name, result);
}

Api load() {
  Result result = success;
  try {
    const Api driver;
    result = driver.init(0);
    if (result != success) throw std::runtime_error(describe(driver, result));
    return driver;
  } catch (const std::runtime_error& error) {
    throw Error(
        ErrorKind::unavailable,
        fmt::format("CUDA is not available: {}; it needs an NVIDIA GPU and its driver, 525 or later", error.what()),
        {.device = "cuda", .driver_code = result});
  }
}

/// These errors last until the process ends.
bool is_sticky(Result result) {
  return result == 214 || result == 700 || result == 702 || result == 709 || result == 710 ||
         (result >= 714 && result <= 719);
}

}  // namespace

const Api& api() {
  static const Api driver = load();
  return driver;
}

void throw_error(Result result, std::string_view action, const ErrorOrigin& origin) {
  const ErrorKind passing = result == out_of_memory ? ErrorKind::out_of_memory : ErrorKind::driver;
  throw Error(is_sticky(result) ? ErrorKind::device_lost : passing,
              fmt::format("cannot {}{} on {}: {}{}", action, origin.kernel.empty() ? "" : " '" + origin.kernel + "'",
                          origin.device, describe(api(), result),
                          is_sticky(result) ? "; the device is lost until the program starts again" : ""),
              {origin.device, origin.kernel, result});
}

PrimaryContext::PrimaryContext(int device, std::string id) : id_(std::move(id)) {
  check(api().retain_primary_context(&context_, device), "create a context");
}

PrimaryContext::Scope::Scope(const PrimaryContext& context) {
  // If either call fails, so does the one that this scope is for.
  api().current_context(&previous_);
  if (previous_ == context.context_) {
    previous_ = nullptr;
  } else {
    api().set_context(context.context_);
  }
}

PrimaryContext::Scope::~Scope() {
  if (previous_ != nullptr) api().set_context(previous_);
}

}  // namespace dc::cuda
