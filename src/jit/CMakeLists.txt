find_library(DOTCOMPUTE_LLVM_LIBRARY LLVM PATHS ${llvm}/lib NO_DEFAULT_PATH REQUIRED)

add_library(dotcompute_jit MODULE compile.cpp link.cpp)
target_link_libraries(dotcompute_jit PRIVATE dotcompute_importer ${DOTCOMPUTE_LLVM_LIBRARY})
target_link_options(dotcompute_jit PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--no-undefined)
set_target_properties(dotcompute_jit PROPERTIES PREFIX "" OUTPUT_NAME dotcompute-jit INSTALL_RPATH ${llvm}/lib
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dotcompute)
