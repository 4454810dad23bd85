#include "backends/cuda/parameters.hpp"

namespace dc::cuda {

void Parameters::assign(const runtime::Request& request, const std::function<Address(source::Pointer::Kind)>& bind) {
  const source::Interface& interface = static_cast<const Kernel&>(*request.kernel).program.interface;
  words = {request.launch.extent, {}, request.launch.shared_bytes};
  runtime::argument_words(request, arguments);
  list.assign({&words});
  if (interface.passes_arguments()) list.push_back(arguments.data());
  addresses.clear();
  for (const source::Pointer pointer : interface.pointers)
    addresses.push_back(pointer.kind == source::Pointer::buffer ? address(request.roots[pointer.root])
                                                                : bind(pointer.kind));
  for (Address& each : addresses) list.push_back(&each);
}

}  // namespace dc::cuda
