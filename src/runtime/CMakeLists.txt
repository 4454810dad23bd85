add_library(dotcompute SHARED
  bands.cpp binding.cpp buffer.cpp built_image.cpp cooperative_job.cpp device.cpp device_state.cpp discovery.cpp disk_cache.cpp environment.cpp errors.cpp faults.cpp flow.cpp
  host_backend.cpp host_memory.cpp launch.cpp limits.cpp pool.cpp print.cpp process.cpp range_set.cpp registry.cpp
  source_kernel.cpp staging.cpp storage.cpp threads.cpp timeline.cpp workers.cpp
  tuning/records.cpp tuning/specialisations.cpp tuning/trials.cpp tuning/tuner.cpp tuning/variants.cpp)
add_library(DotCompute::DotCompute ALIAS dotcompute)
set_target_properties(dotcompute PROPERTIES
  EXPORT_NAME DotCompute VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(dotcompute PUBLIC cxx_std_20)
target_include_directories(dotcompute
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)

# Other libraries are linked in statically and hidden, so that a prefix runs anywhere and clashes with nothing.
set_source_files_properties(built_image.cpp disk_cache.cpp tuning/trials.cpp PROPERTIES COMPILE_DEFINITIONS XXH_INLINE_ALL)
target_link_libraries(dotcompute PRIVATE dotcompute_source dotcompute_fmt Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(dotcompute PRIVATE -fno-semantic-interposition)
target_compile_definitions(dotcompute PRIVATE DC_VERSION="${PROJECT_VERSION}")

# Worker threads never end, so the library must outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(dotcompute PRIVATE LINKER:--version-script=${exports},-Bsymbolic-functions,-z,nodelete,--as-needed)
set_property(TARGET dotcompute APPEND PROPERTY LINK_DEPENDS ${exports})
