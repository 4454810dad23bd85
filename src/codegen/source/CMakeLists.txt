add_library(dotcompute_source STATIC
  coarsen.cpp cuda.cpp dialect.cpp expressions.cpp for_each.cpp lower_accesses.cpp lower_arithmetic.cpp
  lower_atomics.cpp lower_collectives.cpp lower_low_level.cpp
  opencl.cpp plan.cpp printer.cpp program.cpp statements.cpp streams.cpp
  trace.cpp unrolling.cpp use_byte_dots.cpp)
target_link_libraries(dotcompute_source PUBLIC dotcompute_passes)
