target_sources(dotcompute PRIVATE drivers.cpp)

add_subdirectory(cpu)
add_subdirectory(sim)
