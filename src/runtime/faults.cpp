#include "runtime/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "runtime/process.hpp"
#include "runtime/timeline.hpp"

namespace dc::runtime {
namespace {

/// Past this many, a fault that repeats an unseen one is folded into it, so that memory levels off.
constexpr std::size_t most_distinct_faults = 256;

struct Unseen : std::vector<SharedFault> {};

std::atomic<bool> ever_faulted{false};

[[noreturn]] void see(PendingFault& fault) {
  fault.seen = true;
  const Error error = fault.error;  // The list may hold the last count.
  std::erase_if(immortal<Unseen>(), [](const SharedFault& other) { return other->seen; });
  throw Error(error);
}

std::string item_text(const std::array<std::uint64_t, 3>& item) {
  if (item[2] != 0) return fmt::format("({}, {}, {})", item[0], item[1], item[2]);
  return item[1] != 0 ? fmt::format("({}, {})", item[0], item[1]) : fmt::format("{}", item[0]);
}

/// It runs after the program's own destructors, which may still read buffers.
[[gnu::destructor]] void print_unseen_faults() {
  if (!ever_faulted || forked()) return;
  const Lock lock = lock_runtime();
  for (const SharedFault& fault : immortal<Unseen>()) {
    std::fprintf(stderr, "dotcompute: a fault was never seen by a read or a wait: %s\n", fault->error.what());
  }
}

}  // namespace

std::optional<Fault> describe_fault(const abi::KernelImage& image, const abi::Fault& fault) {
  if (fault.site == 0) return std::nullopt;
  if (fault.site > image.site_count) return Fault{.reason = "the device reported an unknown fault", .file = {}};
  return describe_fault(image.sites[fault.site - 1], fault);
}

Fault describe_fault(const abi::Site& site, const abi::Fault& fault) {
  std::string reason = site.text;
  if (site.kind == abi::SiteKind::range) {
    reason += fmt::format(" is out of range: index {}, extent {}", fault.index, fault.extent);
  } else if (site.kind == abi::SiteKind::span) {
    reason += fmt::format(" is out of range: it starts at index {}, and fits only below {}", fault.index, fault.extent);
  }
  return Fault{.reason = std::move(reason), .file = site.file, .line = site.line, .item = fault.item};
}

std::uint64_t this_thread_number() {
  static std::atomic<std::uint64_t> count{0};
  thread_local const std::uint64_t number = ++count;
  return number;
}

SharedFault report_fault(const Fault& fault, const abi::KernelImage& image, const Timeline& timeline,
                         std::uint64_t ticket, std::uint64_t thread) {
  ever_faulted = true;
  auto& unseen = immortal<Unseen>();
  if (unseen.size() >= most_distinct_faults) {
    const auto twin = std::find_if(unseen.rbegin(), unseen.rend(), [&](const SharedFault& other) {
      return other->thread == thread && other->timeline == &timeline && other->error.kernel() == image.name;
    });
    if (twin != unseen.rend()) {
      (*twin)->ticket = ticket;
      return *twin;
    }
  }
  const std::string& device = timeline.device_info().id;
  const std::string place = fault.file.empty() ? "" : fmt::format("{}:{}: ", fault.file, fault.line);
  const std::string message = fmt::format("{}{}; in item {} of kernel '{}' on {}", place, fault.reason,
                                          item_text(fault.item), image.name, device);
  const Error error(ErrorKind::fault, message, {.device = device, .kernel = image.name});
  return unseen.emplace_back(std::make_shared<PendingFault>(PendingFault{error, thread, &timeline, ticket}));
}

bool any_unseen_faults() { return !immortal<Unseen>().empty(); }

void throw_unseen_fault(const std::function<bool(const PendingFault&)>& matches) {
  for (const SharedFault& fault : immortal<Unseen>()) {
    if (matches(*fault)) see(*fault);
  }
}

void Taints::add(const SharedFault& fault, Range range) {
  std::erase_if(taints_, [](const Taint& taint) { return taint.fault->seen; });
  const auto covers = [&](const Taint& taint) { return taint.fault == fault && taint.range.contains(range); };
  if (std::ranges::none_of(taints_, covers)) taints_.push_back({fault, range});
}

void Taints::gather(Range range, std::vector<SharedFault>& faults) const {
  for (const Taint& taint : taints_) {
    if (!taint.fault->seen && taint.range.overlaps(range)) faults.push_back(taint.fault);
  }
}

void Taints::clear(Range range) {
  std::erase_if(taints_, [&](const Taint& taint) { return range.contains(taint.range); });
}

void Taints::throw_unseen(Range range) const {
  std::vector<SharedFault> faults;
  gather(range, faults);
  if (!faults.empty()) see(*faults.front());
}

}  // namespace dc::runtime
