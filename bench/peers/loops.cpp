// What one would write without a query engine. It is also the reference for everyone's results.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "queries/jobs.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;

/// `solve` fills a vector, which keeps its memory between runs.
template <class Rows = Answer>
Solver solver(const char* name, const auto& solve) {
  const auto last = std::make_shared<Rows>();
  return {name, [=] { solve(*last); }, [=] { return Answer(last->begin(), last->end()); }};
}

std::uint64_t total(const Words& words, const auto& term) {
  return std::transform_reduce(words.begin(), words.end(), std::uint64_t{0}, std::plus<std::uint64_t>(), term);
}

void compact(const JobInput& input, Words& rows) {
  rows.resize(input.keys.size());
  std::size_t kept = 0;
  for (const Word key : input.keys) rows[kept] = key, kept += key % 2;
  rows.resize(kept);
}

void group(const JobInput& input, Answer& rows) {
  std::unordered_map<Word, std::uint64_t> sums;
  for (std::size_t i = 0; i < input.keys.size(); ++i) sums[input.keys[i]] += input.values[i];
  rows.clear();
  for (const auto& [key, sum] : sums) rows.push_back(group_row(key, sum));
}

void join(const JobInput& input, Answer& rows) {
  std::unordered_map<Word, Word> weights(input.weights.size());
  for (std::size_t i = 0; i < input.weights.size(); ++i) weights[input.right_keys[i]] = input.weights[i];
  rows = {0};
  for (std::size_t i = 0; i < input.keys.size(); ++i) {
    if (const auto found = weights.find(input.keys[i]); found != weights.end())
      rows[0] += input.values[i] * found->second;
  }
}

}  // namespace

std::vector<Solver> host_solvers(Job job, const JobInput& input) {
  const Words& keys = input.keys;
  switch (job) {
    case Job::sum: return {solver("loop", [&](Answer& rows) { rows = {total(input.values, std::identity())}; })};
    case Job::scan:
      return {solver<Words>("loop", [&](Words& rows) {
        rows.resize(keys.size());
        std::inclusive_scan(keys.begin(), keys.end(), rows.begin());
      })};
    case Job::compact: return {solver<Words>("loop", [&](Words& rows) { compact(input, rows); })};
    case Job::sort:
      return {solver<Words>("highway", [&keys, sorter = std::make_shared<hwy::Sorter>()](Words& rows) {
        rows = keys;
        (*sorter)(rows.data(), rows.size(), hwy::SortAscending());
      })};
    case Job::top:
      return {solver<Words>("loop", [&](Words& rows) {
        rows.resize(10);
        std::ranges::partial_sort_copy(keys, rows, std::greater<>());
      })};
    case Job::filter_map_sum:
      return {
          solver("loop", [&](Answer& rows) { rows = {total(input.values, [](Word v) { return v % 2 * v * v; })}; })};
    case Job::group: return {solver("loop", [&](Answer& rows) { group(input, rows); })};
    case Job::join: return {solver("loop", [&](Answer& rows) { join(input, rows); })};
  }
  return {};
}

}  // namespace bench
