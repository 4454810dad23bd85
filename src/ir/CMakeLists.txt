add_library(dotcompute_ir STATIC builder.cpp evaluate.cpp fold.cpp ir.cpp rewriter.cpp)
target_sources(dotcompute_ir PRIVATE fragments.cpp interpreter.cpp parse.cpp print.cpp scanner.cpp verify.cpp)
target_include_directories(dotcompute_ir PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(dotcompute_ir PUBLIC dotcompute_fmt)
