# The plugin links this too, to embed kernels at build time.
add_library(dotcompute_nvrtc STATIC compiler.cpp)
target_compile_definitions(dotcompute_nvrtc PRIVATE XXH_INLINE_ALL)
target_link_libraries(dotcompute_nvrtc PUBLIC dotcompute_source ${CMAKE_DL_LIBS})

target_sources(dotcompute PRIVATE api.cpp driver.cpp kernel.cpp parameters.cpp queue.cpp replay.cpp)
target_link_libraries(dotcompute PRIVATE dotcompute_nvrtc)
