#include "probe.hpp"

template dc::actor::Kernels dc::actor::kernels_of<Probe>();
