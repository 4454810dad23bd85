# Whole programs, built by an installed dotcompute-c++ and run on each device.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(devices cpu:scalar cpu:avx2 cpu:avx512 opencl cuda sim)
else()
  set(devices cpu:scalar cpu:neon opencl cuda sim)
endif()

foreach(program kernels plain_cpp faults actors query graph)
  add_test(NAME acceptance.${program}.build
    COMMAND ${test_prefix}/bin/dotcompute-c++ -O2 ${test_flags} ${CMAKE_CURRENT_SOURCE_DIR}/${program}.cpp -o ${program})
  set_tests_properties(acceptance.${program}.build PROPERTIES FIXTURES_REQUIRED prefix FIXTURES_SETUP ${program})
  foreach(device IN LISTS devices)
    # Host code cannot see an access through a span, or a division by zero.
    if(program STREQUAL faults AND device STREQUAL sim)
      continue()
    endif()
    add_test(NAME acceptance.${program}.${device} COMMAND on_device ${device} ./${program})
    set_tests_properties(acceptance.${program}.${device} PROPERTIES
      FIXTURES_REQUIRED "prefix;${program}" SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

add_executable(on_device on_device.cpp)
target_link_libraries(on_device PRIVATE dotcompute)

# This is never built. It shows the programs to the linter.
add_library(acceptance_programs OBJECT EXCLUDE_FROM_ALL actors.cpp faults.cpp graph.cpp kernels.cpp plain_cpp.cpp query.cpp)
dotcompute_enable(acceptance_programs)
