# Debian ships fmt only as a shared library, which an installed prefix must not need, and its header-only form adds
# seconds to every file. So its compiled part is built here, once.
find_package(fmt REQUIRED)
add_library(dotcompute_fmt STATIC fmt.cpp)
get_target_property(fmt_headers fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(dotcompute_fmt SYSTEM PUBLIC ${fmt_headers})
