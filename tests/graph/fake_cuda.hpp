// A CUDA driver that runs no kernels, and notes the graphs that it is given.
#pragma once

#include <cstddef>
#include <vector>

struct FakeCuda {
  struct Node {
    std::vector<std::size_t> after;
    unsigned threads;
    void* last_pointer;  ///< The last of its kernel's parameters.
  };

  std::vector<Node> nodes;  ///< Of the latest graph.
  int instantiated = 0;
  int destroyed = 0;
  int graph_launches = 0;
  int kernel_launches = 0;
  /// The next launch of a graph has this node report a fault at its first site.
  int faulting_node = -1;
  std::size_t parameter_count = 0;  ///< Of each kernel, which a driver would know from its code.
};

FakeCuda& fake_cuda();
