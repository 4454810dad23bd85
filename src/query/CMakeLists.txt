target_sources(dotcompute PRIVATE columns.cpp)
