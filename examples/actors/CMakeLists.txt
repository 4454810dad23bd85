# Each is also a test, which holds what it prints to the file beside it.
foreach(name pipeline request_response scatter_gather state_machine supervision_tree token_bucket topics)
  add_executable(example_${name} ${name}.cpp)
  dotcompute_enable(example_${name})
  if(NOT DOTCOMPUTE_TESTS)
    continue()
  endif()
  foreach(device cpu sim opencl cuda)
    add_test(NAME examples.${name}.${device} COMMAND on_device ${device} /bin/bash -o pipefail -c [["$0" | diff "$1" -]]
      $<TARGET_FILE:example_${name}> ${CMAKE_CURRENT_SOURCE_DIR}/${name}.out)
    set_tests_properties(examples.${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  endforeach()
endforeach()
