add_library(dotcompute_simd STATIC
  accumulators.cpp arithmetic.cpp atomics.cpp control_flow.cpp entry.cpp faults.cpp groups.cpp items.cpp
  linear.cpp machine.cpp memory.cpp neighbours.cpp overflow_tests.cpp plan.cpp
  prefetch.cpp scratch.cpp shapes.cpp streaming.cpp subgroups.cpp totals.cpp values.cpp vectors.cpp)
target_link_libraries(dotcompute_simd PUBLIC dotcompute_llvm dotcompute_passes)
