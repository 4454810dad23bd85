add_library(dotcompute_passes STATIC
  bounds.cpp combine_accesses.cpp combine_atomics.cpp converge.cpp cost.cpp defer_checks.cpp facts.cpp gather_jumps.cpp
  hoist_checks.cpp idioms.cpp lower_faults.cpp lower_group_sums.cpp lower_mma.cpp named_barriers.cpp
  narrow_integers.cpp peel_borders.cpp ranges.cpp remove_dead_code.cpp simplify.cpp sink_loads.cpp specialise.cpp spine.cpp table.cpp
  unroll.cpp)
target_link_libraries(dotcompute_passes PUBLIC dotcompute_ir)
