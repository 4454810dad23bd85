#include "runtime/tuning/specialisations.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <system_error>

#include "dotcompute/value.hpp"
#include "passes/specialise.hpp"
#include "runtime/built_image.hpp"
#include "runtime/threads.hpp"

namespace dc::runtime {
namespace {

/// One kernel on one device. It does not point into the image, whose library may be unloaded.
struct Family {
  struct Member {
    std::vector<std::byte> arguments;
    const abi::KernelImage* image = nullptr;
  };

  DeviceState* device;
  ir::Function code;
  std::vector<std::uint32_t> fixed;
  std::list<Member> members{};
};

class Specialiser {
 public:
  const abi::KernelImage* find(DeviceState& device, const abi::KernelImage& image, const std::byte* arguments) {
    const std::lock_guard lock(mutex_);
    Family& family = family_of(device, image);
    if (family.fixed.empty()) return nullptr;
    for (const Family::Member& member : family.members) {
      if (!std::ranges::all_of(family.fixed,
                               [&](std::uint32_t byte) { return member.arguments[byte] == arguments[byte]; }))
        continue;
      stats_.launches += member.image != nullptr ? 1 : 0;
      return member.image;
    }
    if (family.members.size() == max_specialisations) {
      ++stats_.refused;
    } else if (!is_stopped_) {
      family.members.push_back({{arguments, arguments + image.argument_bytes}});
      waiting_.emplace_back(&family, &family.members.back());
      start();
    }
    return nullptr;
  }

  void wait() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return !is_running_; });
  }

  void stop() {
    std::unique_lock lock(mutex_);
    is_stopped_ = true;
    ended_.wait(lock, [&] { return !is_running_; });
  }

  SpecialisationStats stats() {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

 private:
  Family& family_of(DeviceState& device, const abi::KernelImage& image) {
    const std::pair key{&device, image.hash};
    if (const auto found = families_.find(key); found != families_.end()) return found->second;
    ir::Function code = code_to_rebuild(device, image);
    std::vector<std::uint32_t> fixed = passes::bytes_to_fix(code, {image.marked, image.marked_count});
    return families_.emplace(key, Family{&device, std::move(code), std::move(fixed)}).first->second;
  }

  void start() try {
    if (!is_running_) start_thread([this] { work(); }).detach();
    is_running_ = true;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next new value tries again.
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (; !waiting_.empty() && !is_stopped_; waiting_.pop_front()) {
      const auto [family, member] = waiting_.front();
      lock.unlock();
      const abi::KernelImage* image = build(*family, *member);
      lock.lock();
      member->image = image;
      ++(image != nullptr ? stats_.compiled : stats_.failed);
    }
    is_running_ = false;
    ended_.notify_all();
  }

  /// Null if it fails, which costs only speed: the general version gives the same results.
  static const abi::KernelImage* build(const Family& family, const Family::Member& member) try {
    return &build_image(*family.device, passes::specialise(family.code, family.fixed, member.arguments.data()));
  } catch (const std::exception&) {
    return nullptr;
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<std::pair<DeviceState*, std::array<std::uint64_t, 2>>, Family> families_;
  std::deque<std::pair<const Family*, Family::Member*>> waiting_;
  bool is_running_ = false;
  bool is_stopped_ = false;
  SpecialisationStats stats_;
};

}  // namespace

const abi::KernelImage* find_specialisation(DeviceState& device, const abi::KernelImage& image,
                                            const std::byte* arguments) {
  return immortal<Specialiser>().find(device, image, arguments);
}

ir::Function specialise(const ir::Function& code, const abi::KernelImage& image, const std::byte* arguments) {
  return passes::specialise(code, passes::bytes_to_fix(code, {image.marked, image.marked_count}), arguments);
}

void stop_specialising() {
  if (!forked()) immortal<Specialiser>().stop();
}

}  // namespace dc::runtime

dc::SpecialisationStats dc::specialisation_stats() {
  runtime::throw_if_forked();
  return runtime::immortal<runtime::Specialiser>().stats();
}

void dc::wait_for_specialisations() {
  runtime::throw_if_forked();
  runtime::immortal<runtime::Specialiser>().wait();
}
