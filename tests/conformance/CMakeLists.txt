set(DOTCOMPUTE_RANDOM_PROGRAMS 24 CACHE STRING "How many random kernels the conformance suite holds")
set(DOTCOMPUTE_RANDOM_SEED 0 CACHE STRING "The seed of the first of them")

add_executable(write-programs write_programs.cpp)
target_link_libraries(write-programs PRIVATE dotcompute_fmt)
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs_${DOTCOMPUTE_RANDOM_SEED}_${DOTCOMPUTE_RANDOM_PROGRAMS}.cc)
add_custom_command(OUTPUT ${programs} DEPENDS write-programs
  COMMAND write-programs ${DOTCOMPUTE_RANDOM_SEED} ${DOTCOMPUTE_RANDOM_PROGRAMS} ${programs})
set_source_files_properties(${programs} PROPERTIES COMPILE_OPTIONS -w)

add_executable(conformance_test
  atomics_test.cpp conformance.cpp control_flow_test.cpp cuda_source_test.cpp faults_test.cpp groups_test.cpp
  language_test.cpp memory_test.cpp numbers_test.cpp random_ir_test.cpp random_programs_test.cpp streaming_test.cpp
  matrix_test.cpp named_barriers_test.cpp ptx_test.cpp reductions_test.cpp
  names_test.cpp whole_device_test.cpp ${programs})
target_include_directories(conformance_test PRIVATE .)
# Host code here only sets tests up, and is slow to optimise. Kernels are optimised all the same.
target_compile_options(conformance_test PRIVATE -O0)
target_link_libraries(conformance_test PRIVATE dotcompute_random_ir GTest::gmock GTest::gtest_main)
dotcompute_enable(conformance_test)

foreach(device sim interpreter cpu opencl cuda)
  add_test(NAME conformance.${device} COMMAND conformance_test --gtest_brief=1 --gtest_filter=*/${device}*)
  set_tests_properties(conformance.${device} PROPERTIES ENVIRONMENT DOTCOMPUTE_CACHE_DIR=off TIMEOUT 900)
endforeach()
add_test(NAME conformance.nvrtc COMMAND conformance_test --gtest_filter=CudaSource.*)
