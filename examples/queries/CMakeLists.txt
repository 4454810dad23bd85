if(NOT TARGET dotcompute_files)
  dotcompute_left_out("the sales report example" "it needs Arrow C++")
  return()
endif()

add_executable(example_sales_report sales_report.cpp)
target_link_libraries(example_sales_report PRIVATE DotCompute::Files)
dotcompute_enable(example_sales_report)
add_example_tests(sales_report ${CMAKE_CURRENT_SOURCE_DIR}/sales.csv)
