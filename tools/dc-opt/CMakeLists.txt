find_package(CLI11 REQUIRED)
add_executable(dc-opt main.cpp)
target_link_libraries(dc-opt PRIVATE dotcompute_source CLI11::CLI11)
