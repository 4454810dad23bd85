#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "dotcompute/actor/options.hpp"
#include "dotcompute/actor/telemetry.hpp"
#include "dotcompute/error.hpp"

namespace dc {
namespace {

using std::chrono::nanoseconds;

/// Each doubling has 2^this fine buckets.
constexpr unsigned fine_bits = 4;

std::size_t fine_bucket(std::uint64_t ns) {
  const unsigned shift = std::max<unsigned>(std::bit_width(ns), fine_bits + 1) - (fine_bits + 1);
  return (std::size_t{shift} << fine_bits) + (ns >> shift);
}

std::uint64_t highest_in(std::size_t bucket) {
  const std::size_t shift = std::max<std::size_t>(bucket >> fine_bits, 1) - 1;
  return ((bucket - (shift << fine_bits) + 1) << shift) - 1;
}

}  // namespace

Latency::Latency(const std::vector<nanoseconds>& bounds) {
  if (std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end())
    throw Error(ErrorKind::invalid_argument, "each of latency_buckets must be greater than the one before");
  for (const nanoseconds bound : bounds) buckets_.push_back({bound});
  for (nanoseconds bound{1000}; bounds.empty() && bound <= std::chrono::seconds(1); bound *= 10)
    buckets_.push_back({bound});
  if (buckets_.back().up_to != forever) buckets_.push_back({forever});
}

void Latency::add(nanoseconds sample) {
  sample = std::max(sample, nanoseconds::zero());
  ++std::ranges::lower_bound(buckets_, sample, {}, &Bucket::up_to)->count;
  const std::size_t bucket = fine_bucket(static_cast<std::uint64_t>(sample.count()));
  fine_.resize(std::max(fine_.size(), bucket + 1));
  ++fine_[bucket];
  ++count_;
  total_ns_ += static_cast<double>(sample.count());
  max_ = std::max(max_, sample);
}

nanoseconds Latency::mean() const {
  return nanoseconds(count_ == 0 ? 0 : std::llround(total_ns_ / static_cast<double>(count_)));
}

nanoseconds Latency::percentile(double percent) const {
  if (!(percent >= 0 && percent <= 100))  // NOLINT(readability-simplify-boolean-expr): it catches NaN.
    throw Error(ErrorKind::invalid_argument, fmt::format("a percentile of {} is not from 0 to 100", percent));
  const auto rank = static_cast<std::uint64_t>(std::max(1.0, std::ceil(percent * static_cast<double>(count_) / 100)));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < fine_.size(); ++bucket) {
    seen += fine_[bucket];
    if (seen >= rank) return std::min(max_, nanoseconds(highest_in(bucket)));
  }
  return max_;
}

}  // namespace dc
