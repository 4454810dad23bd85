#include <dotcompute/algorithms.hpp>
#include <dotcompute/query.hpp>
#include <memory>

#include "queries/jobs.hpp"
#include "report.hpp"

namespace bench {
namespace {

using dc::column;
using Word = std::uint32_t;
using Groups = std::tuple<dc::Buffer<Word>, dc::Buffer<std::uint64_t>>;

Answer answer_of(std::uint64_t total) { return {total}; }
Answer answer_of(const dc::Buffer<Word>& rows) {
  const auto read = rows.read();
  return {read.begin(), read.end()};
}
Answer answer_of(const Groups& groups) {
  Answer rows = answer_of(std::get<0>(groups));
  std::ranges::transform(rows, std::get<1>(groups).read(), rows.begin(), group_row);
  return rows;
}

Solver solver(const auto& solve) {
  const auto last = std::make_shared<decltype(solve())>();
  return {std::string(ours), [=] { *last = {}, *last = solve(); }, [=] { return answer_of(*last); }};
}

}  // namespace

Solver our_solver(const dc::Device& device, Job job, const JobInput& input) {
  namespace alg = dc::algorithms;
  const dc::Buffer keys(input.keys), values(input.values), right_keys(input.right_keys), weights(input.weights);
  const auto is_odd = [](Word word) { return word % 2 != 0; };
  switch (job) {
    case Job::sum: return solver([=] { return dc::from(device, values).sum(); });
    case Job::scan: return solver([=] { return alg::inclusive_scan(device, keys, Word{0}, std::plus<>()); });
    case Job::compact: return solver([=] { return alg::compact(device, keys, is_odd); });
    case Job::sort: return solver([=] { return dc::from(device, keys).order_by(column<0>).to_buffer(); });
    case Job::top: return solver([=] { return alg::top_k(device, keys, 10); });
    case Job::filter_map_sum:
      return solver([=] { return dc::from(device, values).where(is_odd).select([](Word v) { return v * v; }).sum(); });
    case Job::group:
      return solver([=] {
        return dc::from(device, keys, values).group_by(column<0>).aggregate(dc::sum(column<1>)).to_buffers();
      });
    case Job::join:
      return solver([=] {
        const auto weigh = [](Word, Word value, Word, Word weight) { return value * weight; };
        return dc::from(device, keys, values)
            .join(dc::from(device, right_keys, weights), column<0>, column<0>, weigh)
            .sum();
      });
  }
  return {};
}

}  // namespace bench
