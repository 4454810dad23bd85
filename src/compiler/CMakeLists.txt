# The plugin must match the Clang that loads it, so nothing here takes whichever LLVM happens to be the default.
find_program(DOTCOMPUTE_LLVM_CONFIG llvm-config-19 REQUIRED)
find_program(DOTCOMPUTE_CLANG clang++-19 REQUIRED)
execute_process(COMMAND ${DOTCOMPUTE_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_path(DOTCOMPUTE_CLANG_HEADERS clang/Sema/Sema.h PATHS ${llvm}/include NO_DEFAULT_PATH REQUIRED)

# Nothing is linked: Clang's symbols, and LLVM's, come from the process that loads the plugin.
add_library(dotcompute_llvm INTERFACE)
target_include_directories(dotcompute_llvm SYSTEM INTERFACE ${DOTCOMPUTE_CLANG_HEADERS})

function(add_bitcode name source)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d
    COMMAND ${DOTCOMPUTE_CLANG} -std=c++20 -O1 -Xclang -disable-llvm-passes -fno-math-errno -ffp-contract=on -fno-exceptions
      -I${PROJECT_SOURCE_DIR}/src ${ARGN} -MD -MF ${output}.d -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    VERBATIM)
  set_property(SOURCE library/library.cpp APPEND PROPERTY OBJECT_DEPENDS ${output})
endfunction()
add_bitcode(libc_x86_64 library/libc.cpp --target=x86_64-linux-gnu)
add_bitcode(libc_aarch64 library/libc.cpp --target=aarch64-linux-gnu)
add_bitcode(math math/library.cpp)
set_property(SOURCE library/library.cpp PROPERTY COMPILE_DEFINITIONS DC_BITCODE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
set_property(SOURCE pipeline.cpp PROPERTY COMPILE_DEFINITIONS DC_COMPILER_VERSION="${PROJECT_VERSION}")

# This is never built. It shows the file to the linter.
add_library(dotcompute_libc OBJECT EXCLUDE_FROM_ALL library/libc.cpp)

add_subdirectory(../codegen/simd simd)

# All that needs LLVM but not Clang. The JIT takes it too, for the math library.
add_library(dotcompute_importer STATIC
  prepare/attempts.cpp prepare/expand_copies.cpp prepare/fold_constants.cpp prepare/harden.cpp prepare/prepare.cpp
  prepare/promote_locals.cpp prepare/support.cpp prepare/unroll_loops.cpp
  import/arithmetic.cpp import/calls.cpp import/control_flow.cpp import/intrinsics.cpp import/low_level.cpp
  import/memory.cpp
  import/pieces.cpp import/pointers.cpp import/points_to.cpp import/values.cpp import/wide_integers.cpp
  library/library.cpp lower_for_cpu.cpp)
target_link_libraries(dotcompute_importer PUBLIC dotcompute_llvm dotcompute_passes dotcompute_simd)

add_subdirectory(../jit jit)

add_library(dotcompute_plugin MODULE
  clang/arguments.cpp clang/device_module.cpp clang/plugin.cpp embed.cpp host_copies.cpp image.cpp options.cpp pipeline.cpp)
target_link_libraries(dotcompute_plugin PRIVATE dotcompute_importer dotcompute_nvrtc)
set_target_properties(dotcompute_plugin PROPERTIES PREFIX "" OUTPUT_NAME dotcompute-plugin
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dotcompute)
