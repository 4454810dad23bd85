# Runs example_NAME with the further arguments on each device, and holds what it prints to NAME.out.
function(add_example_tests name)
  if(NOT DOTCOMPUTE_TESTS)
    return()
  endif()
  foreach(device cpu sim opencl cuda)
    add_test(NAME examples.${name}.${device} COMMAND on_device ${device} /bin/bash -o pipefail -c [["$@" | diff "$0" -]]
      ${CMAKE_CURRENT_SOURCE_DIR}/${name}.out $<TARGET_FILE:example_${name}> ${ARGN})
    set_tests_properties(examples.${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  endforeach()
endfunction()

add_subdirectory(actors)
add_subdirectory(queries)

find_package(CLI11 QUIET)
find_library(STB_LIBRARY stb)
if(NOT CLI11_FOUND OR NOT STB_LIBRARY)
  dotcompute_left_out("the demo" "it needs CLI11 and stb")
  return()
endif()

add_executable(dotcompute-demo demo.cpp main.cpp picture.cpp)
target_link_libraries(dotcompute-demo PRIVATE CLI11::CLI11 ${STB_LIBRARY})
dotcompute_enable(dotcompute-demo SOURCES demo.cpp)

if(DOTCOMPUTE_TESTS)
  add_test(NAME demo COMMAND dotcompute-demo --out pictures)
  add_test(NAME demo.own_picture COMMAND dotcompute-demo pictures/mandelbrot.png --out own)
  add_test(NAME demo.not_a_picture COMMAND dotcompute-demo ${CMAKE_CURRENT_LIST_FILE})
  set_tests_properties(demo PROPERTIES FIXTURES_SETUP pictures)
  set_tests_properties(demo.own_picture PROPERTIES FIXTURES_REQUIRED pictures)
  set_tests_properties(demo.not_a_picture PROPERTIES PASS_REGULAR_EXPRESSION "cannot read .*CMakeLists.txt.* PNG")
endif()
