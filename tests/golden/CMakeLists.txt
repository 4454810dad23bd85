# The first line of each NAME.ir gives the options for dc-opt, and NAME.out is what it must print.
# `cmake --build BUILD --target refresh-goldens` rewrites those.
file(GLOB inputs CONFIGURE_DEPENDS *.ir)
add_custom_target(refresh-goldens)
add_dependencies(refresh-goldens dc-opt)
foreach(input IN LISTS inputs)
  get_filename_component(name ${input} NAME_WE)
  set(command ${CMAKE_COMMAND} -DTOOL=$<TARGET_FILE:dc-opt> -DINPUT=${input})
  set(script -P ${CMAKE_CURRENT_SOURCE_DIR}/compare.cmake)
  add_test(NAME golden.${name} COMMAND ${command} ${script})
  add_custom_command(TARGET refresh-goldens POST_BUILD COMMAND ${command} -DREFRESH=ON ${script} VERBATIM)
endforeach()
