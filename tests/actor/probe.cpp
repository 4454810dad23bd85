#include "probe.hpp"

template dc::actor::Kernels dc::actor::kernels_of<Probe>();

namespace {

struct Namesake {
  float price;
};

}  // namespace

std::size_t publish_a_namesake(const dc::ActorSystem& system) { return system.publish("a", Namesake{}); }
