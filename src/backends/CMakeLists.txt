target_sources(dotcompute PRIVATE drivers.cpp)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(interpreter)
add_subdirectory(opencl)
add_subdirectory(sim)
