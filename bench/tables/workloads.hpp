#pragma once

#include <dotcompute/device.hpp>
#include <dotcompute/table.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace bench {

struct TableQuery {
  std::string name;
  std::function<dc::Table()> run;
};

// Each reads its Parquet files from `folder`. run.py has the same queries for the peers.
std::vector<TableQuery> tpch(const dc::Device& device, const std::filesystem::path& folder);
std::vector<TableQuery> group_by(const dc::Device& device, const std::filesystem::path& folder);
std::vector<TableQuery> join(const dc::Device& device, const std::filesystem::path& folder);

}  // namespace bench
