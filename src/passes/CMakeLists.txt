add_library(dotcompute_passes STATIC)
target_sources(dotcompute_passes PRIVATE bounds.cpp combine_accesses.cpp facts.cpp hoist_checks.cpp narrow_integers.cpp
               lower_group_sums.cpp peel_borders.cpp ranges.cpp remove_dead_code.cpp simplify.cpp)
target_sources(dotcompute_passes PRIVATE converge.cpp gather_jumps.cpp lower_faults.cpp spine.cpp table.cpp unroll.cpp)
target_link_libraries(dotcompute_passes PUBLIC dotcompute_ir)
