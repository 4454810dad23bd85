add_executable(table_test arrow_test.cpp table_test.cpp)
target_link_libraries(table_test PRIVATE DotCompute::DotCompute GTest::gmock GTest::gtest_main)
add_test(NAME tables COMMAND table_test --gtest_brief=1)

# ThreadSanitizer cannot see how Arrow's threads synchronise.
if(NOT TARGET DotCompute::Files OR CMAKE_CXX_FLAGS MATCHES -fsanitize=thread)
  return()
endif()
add_executable(files_test arrow_cpp_test.cpp csv_test.cpp files_test.cpp)
target_link_libraries(files_test PRIVATE
  DotCompute::Files Arrow::arrow_shared Parquet::parquet_shared GTest::gmock GTest::gtest_main)
add_test(NAME tables.files COMMAND files_test --gtest_brief=1)

if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME tables.package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package.sh ${test_prefix})
  set_tests_properties(tables.package PROPERTIES FIXTURES_REQUIRED prefix)
endif()
