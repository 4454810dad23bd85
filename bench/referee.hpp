// Running problems whose results are arrays, as the kernels and the pipelines do.
#pragma once

#include "problems.hpp"
#include "report.hpp"

namespace bench {

/// Races the contenders. Throws if one's first run does not give the results of the first contender's.
void race_and_compare(std::vector<Contender>& contenders, const Benchmark& benchmark, const Problem& problem);

using RunProblem = void(const dc::Device&, const Benchmark&, const Problem&, const std::string& name, Report&);

/// Sets up and runs each of `suite`/NAME/small and `suite`/NAME/large that the report wants.
void run_at_each_size(std::string_view suite, std::span<const Benchmark> all, RunProblem* run, const dc::Device& device,
                      Report& report);

}  // namespace bench
