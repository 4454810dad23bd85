#include "runtime/tuning/trials.hpp"

#include <xxhash.h>

#include <algorithm>
#include <limits>

#include "dotcompute/host_view.hpp"

namespace dc::runtime {
namespace {

constexpr int least_rounds = 3;
constexpr int most_rounds = 15;
/// For each contender.
constexpr double race_seconds = 0.03;
/// Short runs are timed in batches of about this long.
constexpr double batch_seconds = 0.0005;
constexpr double most_runs_in_batch = 256;

}  // namespace

Copies::Copies(std::span<const Access> accesses) {
  for (const Access& access : accesses) {
    if (access.storage == nullptr || !access.written || access.storage->loan || copies_.contains(access.storage))
      continue;
    copies_.emplace(access.storage, detail::create_storage(access.storage->size_bytes(), 1));
  }
  for (const Access& access : accesses) {
    if (!copies_.contains(access.storage)) continue;
    if (access.written) written_.push_back({of(access.storage), access.range.begin, access.range.size()});
    if (!access.read) continue;
    updated_.push_back(access);
    copy(access);
  }
}

detail::Storage* Copies::of(detail::Storage* storage) const {
  const auto found = copies_.find(storage);
  return found != copies_.end() ? &*found->second : storage;
}

void Copies::copy(const Access& access) const {
  const auto region = [&](detail::Storage* storage) {
    return detail::Region{storage, access.range.begin, access.range.size()};
  };
  detail::copy_to_region(region(of(access.storage)), region(access.storage));
}

void Copies::refresh(Timeline& timeline) const {
  for (const Access& access : updated_) {
    copy(access);
    Lock lock = lock_runtime();
    while (of(access.storage)->prepare(lock, timeline, access) == nullptr) {
    }
  }
}

void Copies::clear() const {
  constexpr std::byte zero{};
  for (const detail::Region region : written_) detail::fill_region(region, &zero, 1);
}

std::uint64_t Copies::digest() const {
  std::uint64_t hash = 0;
  for (const detail::Region region : written_)
    hash = XXH3_64bits_withSeed(HostView<const std::byte>(region).data(), region.size_bytes, hash);
  return hash;
}

double Trials::watch(const Run& run) const {
  const auto mark = [&] {
    const Lock lock = lock_runtime();
    return std::pair{timeline_.now().ticket, timeline_.mark(Timing::on)};
  };
  const auto [first, start] = mark();
  std::optional<Error> fault;
  try {
    run();
  } catch (const Error& error) {
    fault = error;
  }
  const auto [last, end] = mark();
  end->wait();

  Lock lock = lock_runtime();
  timeline_.finish(lock, last);
  // The user is to see none of these faults but through the report.
  for (bool more = true; more;) {
    try {
      more = false;
      throw_unseen_fault([&](const PendingFault& each) {
        return each.timeline == &timeline_ && each.thread == this_thread_number() && each.ticket > first;
      });
    } catch (const Error& error) {
      if (!fault) fault = error;
      more = true;
    }
  }
  if (fault) throw Error(*fault);
  return end->seconds_since(*start);
}

double Trials::time(const Run& run, std::size_t count) const {
  copies_.refresh(timeline_);
  const double seconds = watch([&] {
    for (std::size_t i = 0; i < count; ++i) run();
  });
  return seconds / static_cast<double>(count);
}

void Trials::try_out(const Run& run) const {
  copies_.clear();
  std::ignore = time(run, 1);
}

std::vector<double> Trials::race(std::span<const Run> runs) const {
  std::vector<double> best(runs.size(), std::numeric_limits<double>::infinity());
  double spent = 0;
  for (int round = 0;
       round < least_rounds || (round < most_rounds && spent < race_seconds * static_cast<double>(runs.size()));
       ++round) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto count =
          static_cast<std::size_t>(copies_.wears() ? 1 : std::clamp(batch_seconds / best[i], 1.0, most_runs_in_batch));
      const double seconds = time(runs[i], count);
      best[i] = std::min(best[i], seconds);
      spent += seconds * static_cast<double>(count);
    }
  }
  return best;
}

bool passes(Tuning::Candidate& candidate, const std::function<void()>& attempt) try {
  attempt();
  return true;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::device_lost || error.kind() == ErrorKind::conflict) throw;
  candidate.skipped = error.what();
  return false;
}

}  // namespace dc::runtime
