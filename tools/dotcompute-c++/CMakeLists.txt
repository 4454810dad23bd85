# Gives the build tree what dotcompute-c++ expects to find in a prefix.
configure_file(dotcompute-c++ ${PROJECT_BINARY_DIR}/bin/dotcompute-c++ COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
if(DOTCOMPUTE_PREBUILT_PLUGIN)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dotcompute)
  file(CREATE_LINK ${DOTCOMPUTE_PREBUILT_PLUGIN} ${PROJECT_BINARY_DIR}/lib/dotcompute/dotcompute-plugin.so SYMBOLIC)
  # The JIT beside it runs on the same machine as the plugin does.
  cmake_path(REPLACE_FILENAME DOTCOMPUTE_PREBUILT_PLUGIN dotcompute-jit.so OUTPUT_VARIABLE jit)
  if(NOT CMAKE_CROSSCOMPILING AND EXISTS ${jit})
    file(CREATE_LINK ${jit} ${PROJECT_BINARY_DIR}/lib/dotcompute/dotcompute-jit.so SYMBOLIC)
    install(FILES ${jit} DESTINATION lib/dotcompute)
  endif()
endif()
set_property(GLOBAL PROPERTY DOTCOMPUTE_PREFIX ${PROJECT_BINARY_DIR})
