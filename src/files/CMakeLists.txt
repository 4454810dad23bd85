find_package(Arrow QUIET CONFIG HINTS ${DOTCOMPUTE_TOOLS_DIR}/arrow)
find_package(Parquet QUIET CONFIG HINTS ${DOTCOMPUTE_TOOLS_DIR}/arrow)
if(NOT TARGET Parquet::parquet_shared OR Arrow_VERSION VERSION_LESS 24)
  dotcompute_left_out("CSV and Parquet files" "Arrow C++ 24 or later, with Parquet, was not found")
  return()
endif()
set_target_properties(Arrow::arrow_shared Parquet::parquet_shared PROPERTIES IMPORTED_GLOBAL ON)

# conda-forge's Arrow needs the newer C++ runtime that comes with it, and a process has only the one that its executable
# finds. So the library has a folder of its own, with links to that runtime, and only its users search there.
set(home lib/dotcompute/files)
add_library(dotcompute_files SHARED bridge.cpp csv.cpp csv_fields.cpp csv_types.cpp parquet.cpp)
add_library(DotCompute::Files ALIAS dotcompute_files)
set_target_properties(dotcompute_files PROPERTIES
  OUTPUT_NAME dotcompute-files EXPORT_NAME Files LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${home}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH "$ORIGIN/arrow;$ORIGIN/../..")
target_include_directories(dotcompute_files PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dotcompute_files PUBLIC dotcompute PRIVATE Arrow::arrow_shared Parquet::parquet_shared)
# The linker would hold Arrow to the compiler's runtime.
target_link_options(dotcompute_files INTERFACE LINKER:--allow-shlib-undefined)
install(TARGETS dotcompute_files EXPORT DotComputeTargets LIBRARY DESTINATION ${home})

get_target_property(arrow_library Arrow::arrow_shared LOCATION)
get_filename_component(arrow_folder ${arrow_library} DIRECTORY)
if(NOT EXISTS ${arrow_folder}/../conda-meta)
  set_property(TARGET dotcompute_files APPEND PROPERTY INSTALL_RPATH ${arrow_folder})
  return()
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${home})
foreach(runtime libstdc++.so.6 libgcc_s.so.1)
  file(CREATE_LINK ${arrow_folder}/${runtime} ${PROJECT_BINARY_DIR}/${home}/${runtime} SYMBOLIC)
  file(REAL_PATH ${arrow_folder}/${runtime} real_file)
  install(FILES ${real_file} DESTINATION ${home} RENAME ${runtime})
endforeach()

# A prefix must outlive the checkout, so it gets Arrow and what that loads.
install(IMPORTED_RUNTIME_ARTIFACTS Arrow::arrow_shared Parquet::parquet_shared RUNTIME_DEPENDENCY_SET arrow
  LIBRARY DESTINATION ${home}/arrow)
install(RUNTIME_DEPENDENCY_SET arrow DESTINATION ${home}/arrow
  PRE_EXCLUDE_REGEXES "^libstdc\\+\\+" "^libgcc_s" POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
