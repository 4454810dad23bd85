// Attempts in host code. A fault jumps out instead of throwing, since it may happen in a `noexcept` function.
#include "backends/sim/attempt.hpp"

#include <csetjmp>
#include <exception>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "dotcompute/detail/attempt.hpp"
#include "runtime/process.hpp"

namespace dc::sim {
namespace {

thread_local std::jmp_buf* way_out = nullptr;
thread_local detail::Caught last_caught;

/// Host code has no table of sites, so each is made when it first faults.
std::uint64_t site_address(abi::SiteKind kind, std::string text, std::source_location place) {
  struct Sites {
    std::mutex mutex;
    std::map<std::tuple<std::string, std::string, std::uint64_t>, abi::Site> by_place;
  };
  auto& sites = runtime::immortal<Sites>();
  const std::lock_guard lock(sites.mutex);
  const auto [entry, is_new] = sites.by_place.try_emplace({std::move(text), place.file_name(), place.line()});
  const auto& [own_text, file, line] = entry->first;
  if (is_new) entry->second = {kind, own_text.c_str(), "", file.c_str(), line};
  return reinterpret_cast<std::uintptr_t>(&entry->second);
}

detail::Caught run(void (*call)(const void*), const void* body) {
  try {
    call(body);
    return {};
  } catch (const std::exception& error) {
    return {site_address(abi::SiteKind::failure, std::string("threw an exception: ") + error.what(), {})};
  } catch (...) {
    return {site_address(abi::SiteKind::failure, "threw an exception", {})};
  }
}

}  // namespace

void fail_attempt(abi::SiteKind kind, const char* text, std::source_location place, std::uint64_t index,
                  std::uint64_t extent) {
  if (way_out == nullptr) return;
  last_caught = {site_address(kind, text, place), index, extent};
  std::longjmp(*way_out, 1);
}

}  // namespace dc::sim

dc::detail::Caught dc::detail::attempt_on_host(void (*call)(const void*), const void* body) {
  std::jmp_buf here;
  sim::way_out = &here;
  if (setjmp(here) == 0) sim::last_caught = sim::run(call, body);
  sim::way_out = nullptr;
  return sim::last_caught;
}

// Host code takes the other branch of `attempt`, but an unoptimised build still refers to these.
extern "C" {
bool dc_attempt(std::uint64_t /*steps*/) { return true; }
std::uint64_t dc_attempt_end() { return 0; }
std::uint64_t dc_caught(int /*word*/) { return 0; }
}
