include(${CMAKE_CURRENT_LIST_DIR}/DotComputeTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/DotComputeEnable.cmake)

get_filename_component(DotCompute_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
set_property(GLOBAL PROPERTY DOTCOMPUTE_PREFIX ${DotCompute_PREFIX})
