add_library(dotcompute_random_ir STATIC random_kernel.cpp)
target_include_directories(dotcompute_random_ir PUBLIC .)
target_link_libraries(dotcompute_random_ir PUBLIC dotcompute_ir GTest::gtest)

add_executable(ir_test interpreter_test.cpp low_level_test.cpp random_test.cpp source_test.cpp text_test.cpp)
target_link_libraries(ir_test PRIVATE dotcompute_source dotcompute_random_ir GTest::gmock GTest::gtest_main)
add_test(NAME ir COMMAND ir_test)
