#pragma once

#include <cstdint>
#include <memory>

#include "actor/mail_store.hpp"
#include "dotcompute/detail/actor/host.hpp"
#include "dotcompute/device.hpp"
#include "runtime/host_backend.hpp"

namespace dc::actor {

/// Where a system runs.
struct Site {
  Stream stream;
  const DeviceInfo& device;
  bool is_resident;
};

/// Runs one family's turns, and chooses their shape. Each call returns with the device idle and the mirrors current.
class Runner {
 public:
  Runner(const Site& site, MailStore& store, const Blueprint& blueprint, const FamilyOptions& options,
         std::uint32_t family, std::size_t actors);

  [[nodiscard]] Control& control() { return *control_.data(); }
  /// The kernel that ran last, whose sites its reports refer to.
  [[nodiscard]] const abi::KernelImage& image() const { return *image_; }

  /// To be called when a buffer of the arguments has been replaced.
  void rebind() { alone_job_ = shards_job_ = nullptr; }

  /// Whether there is too little mail for a round.
  [[nodiscard]] bool is_light() { return pick(queues()).count < control().least_round; }

  /// Returns about what share of a full turn's time it took.
  double take_turn();
  void take_turn_alone();

  // Around a turn that is launched elsewhere.
  void to_device(const detail::KernelCode& kernel);
  void from_device();

 private:
  /// The time for a unit of `Control::work`, in nanoseconds; 0 until it has been measured.
  struct Costs {
    double alone = 0;
    double round = 0;
    double work_per_message = 1;
  };

  [[nodiscard]] Queue* queues() { return store_.queues_of(number_of(control().family)); }
  void take_best_turn();
  bool prefers_round(std::uint32_t messages);
  void run_shards();
  void run_chains();
  void run_rounds();
  std::shared_ptr<runtime::LaunchJob> bind(const detail::KernelCode& kernel, std::uint32_t rows) const;
  void launch_each(const detail::KernelCode& kernel, std::uint32_t items) const;

  const Site& site_;
  MailStore& store_;
  const Blueprint& blueprint_;
  Parallel parallel_;
  bool measures_;  ///< Whether a round may well be slower than one worker, as on a CPU.
  Mirror<Control> control_;
  const abi::KernelImage* image_;

  Costs costs_;
  bool round_was_faster_ = false;
  std::uint32_t turns_ = 0;  ///< Since that changed.
  std::size_t most_group_items_;
  std::shared_ptr<runtime::LaunchJob> alone_job_;
  std::shared_ptr<runtime::LaunchJob> shards_job_;
  DeviceArray<std::uint32_t> progress_;
};

}  // namespace dc::actor
