# The layout is fixed, because dotcompute-c++ and the package find the other parts by relative paths.
include(CMakePackageConfigHelpers)

set(package lib/cmake/DotCompute)
write_basic_package_version_file(DotComputeConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS dotcompute EXPORT DotComputeTargets LIBRARY DESTINATION lib)
install(EXPORT DotComputeTargets NAMESPACE DotCompute:: DESTINATION ${package})
install(FILES cmake/DotComputeConfig.cmake cmake/DotComputeEnable.cmake
  ${PROJECT_BINARY_DIR}/DotComputeConfigVersion.cmake DESTINATION ${package})
install(DIRECTORY include/dotcompute DESTINATION include)
install(PROGRAMS tools/dotcompute-c++/dotcompute-c++ DESTINATION bin)
install(FILES LICENSE DESTINATION share/doc/dotcompute)
if(TARGET dotcompute_plugin)
  install(TARGETS dotcompute_plugin dotcompute_jit LIBRARY DESTINATION lib/dotcompute)
else()
  install(FILES ${DOTCOMPUTE_PREBUILT_PLUGIN} DESTINATION lib/dotcompute)
endif()
