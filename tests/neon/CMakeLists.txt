# The conformance suite, built for AArch64 and run under qemu-user. On AArch64 itself it runs like any other device.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR CMAKE_CXX_FLAGS MATCHES -fsanitize)
  return()
endif()
find_program(DOTCOMPUTE_QEMU qemu-aarch64)
find_program(DOTCOMPUTE_CROSS_GXX aarch64-linux-gnu-g++)
if(NOT DOTCOMPUTE_QEMU OR NOT DOTCOMPUTE_CROSS_GXX OR NOT EXISTS /usr/src/googletest)
  dotcompute_left_out("the NEON tests" "they need qemu-user, g++-aarch64-linux-gnu and googletest")
  return()
endif()

set(emulator ${DOTCOMPUTE_QEMU} -L /usr/aarch64-linux-gnu)
list(JOIN emulator "\\;" emulator_option)
set(cross ${CMAKE_CURRENT_BINARY_DIR}/cross)
add_test(NAME neon.configure COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/cross -B ${cross} -G Ninja
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR=${emulator_option}
  -DCMAKE_C_COMPILER=clang-19 -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu
  -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_COMPILER_TARGET=aarch64-linux-gnu
  -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  -DDOTCOMPUTE_PREBUILT_PLUGIN=${PROJECT_BINARY_DIR}/lib/dotcompute/dotcompute-plugin.so)
add_test(NAME neon.build COMMAND ${CMAKE_COMMAND} --build ${cross} -j 2 --target conformance_test)
# Emulation is too slow for the tests of billions of items.
add_test(NAME neon.conformance COMMAND ${emulator} ${cross}/conformance/conformance_test --gtest_brief=1
  --gtest_filter=*/cpu_neon:*/cpu_scalar:-*MoreThanFourBillionItems*)
set_tests_properties(neon.configure PROPERTIES FIXTURES_SETUP neon_configured)
set_tests_properties(neon.build PROPERTIES FIXTURES_REQUIRED neon_configured FIXTURES_SETUP neon_built PROCESSORS 2)
set_tests_properties(neon.conformance PROPERTIES FIXTURES_REQUIRED neon_built)

# This is never built. It shows the file to the linter.
add_library(neon_fcontext OBJECT EXCLUDE_FROM_ALL cross/fcontext.cpp)
