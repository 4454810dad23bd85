# The first line of each NAME.ir gives the options for dc-opt, and NAME.out is what it must print.
# `cmake --build BUILD --target refresh-goldens` rewrites those.
add_custom_target(refresh-goldens)
add_dependencies(refresh-goldens dc-opt)

function(add_golden name script)
  set(script -P ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  add_test(NAME golden.${name} COMMAND ${CMAKE_COMMAND} ${ARGN} ${script})
  add_custom_command(TARGET refresh-goldens POST_BUILD COMMAND ${CMAKE_COMMAND} ${ARGN} -DREFRESH=ON ${script} VERBATIM)
endfunction()

file(GLOB inputs CONFIGURE_DEPENDS *.ir)
foreach(input IN LISTS inputs)
  get_filename_component(name ${input} NAME_WE)
  add_golden(${name} compare.cmake -DTOOL=$<TARGET_FILE:dc-opt> -DINPUT=${input})
endforeach()
add_golden(op_reference op_reference.cmake -DROOT=${PROJECT_SOURCE_DIR})
