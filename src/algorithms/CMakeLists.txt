target_sources(dotcompute PRIVATE checks.cpp)
