add_executable(algorithms_test algorithms_test.cpp)
target_include_directories(algorithms_test PRIVATE ../runtime)
target_compile_options(algorithms_test PRIVATE -O1)
target_link_libraries(algorithms_test PRIVATE GTest::gmock GTest::gtest_main)
dotcompute_enable(algorithms_test)

foreach(device cpu sim opencl cuda)
  add_test(NAME algorithms.${device}
    COMMAND on_device ${device} $<TARGET_FILE:algorithms_test> --gtest_brief=1 --gtest_filter=*/${device})
  set_tests_properties(algorithms.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
