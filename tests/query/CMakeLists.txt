add_executable(query_test columns_test.cpp cuda_test.cpp groups_test.cpp joins_test.cpp rows_test.cpp sorts_test.cpp)
target_include_directories(query_test PRIVATE ${PROJECT_SOURCE_DIR}/src ../conformance ../runtime)
target_compile_options(query_test PRIVATE -O1)
target_link_libraries(query_test PRIVATE GTest::gmock GTest::gtest_main)
dotcompute_enable(query_test)

add_test(NAME queries COMMAND query_test --gtest_brief=1 --gtest_filter=-Devices/*)
foreach(device cpu sim opencl cuda)
  add_test(NAME queries.${device}
    COMMAND on_device ${device} $<TARGET_FILE:query_test> --gtest_brief=1 --gtest_filter=*/${device})
  set_tests_properties(queries.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endforeach()

add_executable(query_sum_bits sum_bits.cpp)
dotcompute_enable(query_sum_bits)
add_test(NAME queries.same_bits COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_bits.sh $<TARGET_FILE:query_sum_bits>)

# This file does not compile, so the linter must not take it for a source. Other errors follow from each first one.
add_test(NAME queries.refused COMMAND ${PROJECT_BINARY_DIR}/bin/dotcompute-c++ -fsyntax-only -w -ferror-limit=0
  -Xclang -verify -Xclang -verify-ignore-unexpected ${CMAKE_CURRENT_SOURCE_DIR}/refused.cc)
