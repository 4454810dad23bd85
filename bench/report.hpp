#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "race.hpp"

namespace bench {

struct Timing {
  double seconds;
  std::string variant{};
};

struct Result {
  std::string name;
  std::string device;
  double seconds;
  std::map<std::string, Timing> peers{};
  /// Figures that are not times, such as "hit_rate".
  std::map<std::string, double> figures{};
};

/// The name of our own contenders.
inline constexpr std::string_view ours = "dotcompute";

/// The quickest time under each name that `include` accepts. Ours is the one called `own_name`.
Result result_of(std::string name, std::string device, const std::vector<Contender>& contenders,
                 const std::function<bool(const Contender&)>& include, std::string_view own_name = ours);

/// Prints results as they come.
class Report {
 public:
  explicit Report(std::string filter) : filter_(std::move(filter)) {}

  /// Whether the filter takes in `name`, or a name that goes on from it.
  [[nodiscard]] bool wants(std::string_view name) const {
    return name.starts_with(filter_) || filter_.starts_with(name);
  }
  [[nodiscard]] const std::string& filter() const { return filter_; }
  [[nodiscard]] bool empty() const { return results_.empty(); }

  void add(Result result);
  void left_out(const std::string& what, const std::string& why);

  /// Prints the geometric mean of each peer's ratio over the twenty kernels, the pipelines and the queries on tables.
  void summarise() const;
  void write_json(const std::string& path) const;

 private:
  std::string filter_;
  std::vector<Result> results_;
  std::set<std::string> left_out_;
};

}  // namespace bench
