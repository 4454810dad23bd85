target_sources(dotcompute PRIVATE
  checks.cpp columns.cpp explain.cpp host_sort.cpp placement.cpp strings.cpp table_shape.cpp to_table.cpp)
