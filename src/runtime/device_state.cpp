#include "runtime/device_state.hpp"

namespace dc::runtime {

DeviceState::DeviceState(std::unique_ptr<Backend> opened)
    : backend(std::move(opened)),
      discrete(dynamic_cast<DiscreteBackend*>(backend.get())),
      space(discrete != nullptr ? *new MemorySpace(*discrete) : host_space()) {
  timelines.emplace_back(*this);
}

LoadedKernel& DeviceState::kernel(Lock& lock, const abi::KernelImage& image, Version version) {
  const std::array key{image.hash[0], image.hash[1], static_cast<std::uint64_t>(version)};
  if (const auto found = kernels_.find(key); found != kernels_.end()) return *found->second;
  throw_if_driver_is_gone(info());

  // Changing the map takes both locks, so either is enough to read it.
  const Unlocked unlocked(lock);
  const std::lock_guard loading(loading_);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return *found->second;
  std::unique_ptr<LoadedKernel> loaded = discrete->load(image, version);
  const Lock relocked = lock_runtime();
  return *kernels_.emplace(key, std::move(loaded)).first->second;
}

void DeviceState::finish(Lock& lock) {
  // By index, since another thread may add a timeline while this one waits.
  for (std::size_t i = 0; i < timelines.size(); ++i) timelines[i].finish(lock);  // NOLINT(modernize-loop-convert)
}

}  // namespace dc::runtime
