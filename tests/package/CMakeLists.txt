# Other folders' tests use this prefix too, through the fixture `prefix`, and add `test_flags` to their commands.
set(test_prefix "${CMAKE_CURRENT_BINARY_DIR}/moved prefix")
set(test_prefix ${test_prefix} PARENT_SCOPE)
separate_arguments(test_flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
set(test_flags ${test_flags} PARENT_SCOPE)

add_test(NAME package.install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR} ${test_prefix})
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP prefix)

# g++ cannot link Clang's sanitizers.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  return()
endif()
add_test(NAME package.driver COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/driver.sh ${test_prefix})
add_test(NAME package.find_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/project.sh installed ${test_prefix})
add_test(NAME package.fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/project.sh fetched ${PROJECT_SOURCE_DIR})
set_tests_properties(package.driver package.find_package PROPERTIES FIXTURES_REQUIRED prefix)
set_tests_properties(package.fetch_content PROPERTIES RUN_SERIAL ON TIMEOUT 1500)
