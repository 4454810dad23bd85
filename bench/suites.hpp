#pragma once

#include <dotcompute/device.hpp>

#include "report.hpp"

namespace bench {

/// The twenty kernels beside their peers. Throws if two disagree on a result.
void run_kernels(const dc::Device& device, Report& report);

/// Ten pipelines beside the same stages in ISPC and CUDA, and beside Halide. Throws if two disagree on a result.
void run_graphs(const dc::Device& device, Report& report);

/// The time to record a pipeline, fuse it and compile it.
double planning_seconds(const dc::Device& device, std::string_view pipeline);

/// Launch latency, start-up, memory and the pool.
void run_overheads(const dc::Device& device, Report& report);

/// Shapes of traffic beside CAF and a launch per message. Throws if one gets a wrong result.
void run_actors(const dc::Device& device, Report& report);

/// Single operators beside plain loops, Highway, CUB and Thrust. Throws if two disagree on a result.
void run_queries(const dc::Device& device, Report& report);

/// TPC-H and db-benchmark beside DuckDB and Polars. Throws if two disagree on a result.
void run_tables(const dc::Device& device, Report& report);

void run_compile_times(Report& report);

/// Our contender for `launch`. On the CPU it waits for each launch, as the peers there do.
Contender our_contender(const dc::Device& device, const std::function<void()>& launch);

}  // namespace bench
