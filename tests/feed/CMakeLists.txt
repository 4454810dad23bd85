add_executable(feed_test devices_test.cpp feed_test.cpp)
target_include_directories(feed_test PRIVATE ../runtime)
target_compile_options(feed_test PRIVATE -O1)
target_link_libraries(feed_test PRIVATE GTest::gmock GTest::gtest_main)
dotcompute_enable(feed_test)

add_test(NAME feeds COMMAND feed_test --gtest_brief=1 --gtest_filter=-Devices/*)
set_tests_properties(feeds PROPERTIES TIMEOUT 300)
foreach(device cpu sim opencl cuda)
  add_test(NAME feeds.${device}
    COMMAND on_device ${device} $<TARGET_FILE:feed_test> --gtest_brief=1 --gtest_filter=Devices/*/${device})
  set_tests_properties(feeds.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
