set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

target_sources(dotcompute PRIVATE attempt.cpp builtins.cpp driver.cpp fiber.cpp simulation.cpp)
target_link_libraries(dotcompute PRIVATE Boost::context)
