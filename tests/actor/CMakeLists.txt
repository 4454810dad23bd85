add_executable(actor_test
  blocks_test.cpp cuda_test.cpp failures_test.cpp flow_test.cpp lifecycle_test.cpp mailbox_test.cpp pitfalls_test.cpp
  stress_test.cpp supervision_test.cpp telemetry_test.cpp topics_test.cpp waiting_test.cpp probe.cpp)
target_include_directories(actor_test PRIVATE ${PROJECT_SOURCE_DIR}/src ../conformance ../runtime)
target_compile_options(actor_test PRIVATE -O1)
target_link_libraries(actor_test PRIVATE GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
dotcompute_enable(actor_test)

add_test(NAME actors COMMAND actor_test --gtest_brief=1 --gtest_filter=-Setups/*)
set(setups cpu:cpu cpu:shards sim:sim sim:launched sim:resident opencl:opencl cuda:cuda cuda:cuda_launched)
# The interpreter's atomics are plain accesses.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=thread)
  list(APPEND setups interpreter:lowered)
endif()
foreach(setup IN LISTS setups)
  string(REPLACE : ";" setup ${setup})
  list(GET setup 0 device)
  list(GET setup 1 name)
  add_test(NAME actors.${name}
    COMMAND on_device ${device} $<TARGET_FILE:actor_test> --gtest_brief=1 --gtest_filter=Setups/*/${name})
  set_tests_properties(actors.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()

add_executable(actor_process_cases process_cases.cpp)
dotcompute_enable(actor_process_cases)
foreach(device cpu sim opencl cuda)
  foreach(case global fork)
    set(name actors.${case}.${device})
    add_test(NAME ${name} COMMAND on_device ${device} $<TARGET_FILE:actor_process_cases> ${case})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  endforeach()
endforeach()

# This file does not compile, so the linter must not take it for a source.
add_test(NAME actors.refused COMMAND ${PROJECT_BINARY_DIR}/bin/dotcompute-c++ -fsyntax-only -w -ferror-limit=0
  -Xclang -verify -Xclang -verify-ignore-unexpected=note ${CMAKE_CURRENT_SOURCE_DIR}/refused.cc)
