# The scalar instruction set does not fuse `a * b + c` and the others do, so the bounds are checked both ways.
add_library(math_checks OBJECT library_test.cpp)
target_link_libraries(math_checks PUBLIC GTest::gtest_main)

foreach(form unfused fused)
  add_executable(math_${form}_test ${PROJECT_SOURCE_DIR}/src/compiler/math/library.cpp)
  target_link_libraries(math_${form}_test PRIVATE math_checks)
  add_test(NAME math.${form} COMMAND math_${form}_test)
endforeach()
target_compile_options(math_unfused_test PRIVATE -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(math_fused_test PRIVATE -mfma)
endif()
