// The same problems, solved with other tools. A peer that is missing is named in the report.
#pragma once

#include <dotcompute/device.hpp>
#include <vector>

#include "problems.hpp"
#include "race.hpp"
#include "report.hpp"

namespace bench {

inline bool is_cuda(const dc::Device& device) { return device.id().starts_with("cuda"); }
inline int cuda_number(const dc::Device& device) { return std::stoi(device.id().substr(device.id().find(':') + 1)); }

/// The peers on the hardware behind `device`.
std::vector<Contender> peers_for(const dc::Device& device, const Problem& problem, bool with_copy, Report& report);
/// The same for a tiny problem, with a wait after each launch.
std::vector<Contender> launch_peers_for(const dc::Device& device, const Problem& problem, Report& report);
/// The same for a pipeline.
std::vector<Contender> pipeline_peers_for(const dc::Device& device, const Problem& problem, Report& report);

/// They spin for milliseconds after their work, on cores that the next contender needs.
void stop_openmp_threads();

// These throw `std::runtime_error` if the peer cannot run here.
void add_pocl(std::vector<Contender>& peers, const Problem& problem);
void add_cuda(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem, bool with_copy);
void add_cuda_driver(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem);
void add_cuda_pipeline(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem);
/// Adds nothing for a pipeline that is not a stencil.
void add_halide(std::vector<Contender>& peers, const Problem& problem);

}  // namespace bench
