set(compiler ${PROJECT_BINARY_DIR}/bin/dotcompute-c++)

# These files do not compile, so the linter must not take them for sources.
foreach(name refused_arguments refused_bodies refused_low_level)
  if(name STREQUAL refused_bodies AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    continue()
  endif()
  add_test(NAME compiler.${name} COMMAND ${compiler} -fsyntax-only -w -ferror-limit=0 -Xclang -verify
    -Xclang -verify-ignore-unexpected=note ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cc)
endforeach()

find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(libraries_test libraries.cpp)
target_link_libraries(libraries_test PRIVATE Eigen3::Eigen)
dotcompute_enable(libraries_test)
foreach(device cpu:scalar cpu:avx2 cpu interpreter:fast opencl cuda)
  add_test(NAME compiler.libraries.${device} COMMAND on_device ${device} $<TARGET_FILE:libraries_test>)
  set_tests_properties(compiler.libraries.${device} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME compiler.flags COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/flags.sh ${compiler})
endif()

# This is never built. It shows the files to the linter.
add_library(flags_program OBJECT EXCLUDE_FROM_ALL flags_main.cpp flags_other.cpp)
dotcompute_enable(flags_program)
