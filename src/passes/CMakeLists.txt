add_library(dotcompute_passes STATIC)
target_sources(dotcompute_passes PRIVATE converge.cpp gather_jumps.cpp lower_faults.cpp spine.cpp table.cpp)
target_link_libraries(dotcompute_passes PUBLIC dotcompute_ir)
