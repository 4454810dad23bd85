#include "runtime/tuning/variants.hpp"

#include "runtime/built_image.hpp"
#include "runtime/environment.hpp"
#include "runtime/launch.hpp"
#include "runtime/recorder.hpp"
#include "runtime/tuning/records.hpp"
#include "runtime/tuning/specialisations.hpp"
#include "runtime/tuning/tuner.hpp"

namespace dc::runtime {

const abi::KernelImage& tuned_variant(DeviceState& device, const Request& request) {
  if (!is_worth_tuning(request) || !has_records(device)) return *request.image;
  const abi::KernelImage* tuned = tuned_image(device, request);
  return tuned != nullptr && passes_guard(request) ? *tuned : *request.image;
}

const abi::KernelImage& variant_for(Timeline& timeline, const Request& request, std::span<const Access> accesses) {
  DeviceState& device = timeline.device();
  if (request.image->marked_count == 0 && !is_worth_tuning(request)) return *request.image;
  Request chosen = request;
  if (request.image->marked_count != 0 && can_rebuild(device.info(), *request.image) && passes_guard(request)) {
    if (const auto* special = find_specialisation(device, *request.image, request.launch.arguments))
      chosen.image = special;
  }
  if (environment().tune && thread_recorder == nullptr) tune(timeline, chosen, accesses);
  return tuned_variant(device, chosen);
}

}  // namespace dc::runtime
