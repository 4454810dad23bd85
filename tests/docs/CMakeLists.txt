file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  file(STRINGS ${page} programs REGEX "^int main\\(")
  if(programs)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs.${name}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${page} ${PROJECT_BINARY_DIR}/bin/dotcompute-c++ ${test_flags})
  endif()
endforeach()
