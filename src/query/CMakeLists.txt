target_sources(dotcompute PRIVATE
  checks.cpp columns.cpp explain.cpp host_sort.cpp placement.cpp strings.cpp table_shape.cpp)

find_library(highway hwy_contrib)
if(highway)
  target_link_libraries(dotcompute PRIVATE ${highway})
  set_property(SOURCE host_sort.cpp TARGET_DIRECTORY dotcompute PROPERTY COMPILE_DEFINITIONS DC_HAS_HIGHWAY)
else()
  dotcompute_left_out("vector sorts" "Highway was not found, so the CPU sorts with std::sort; install libhwy-dev")
endif()
