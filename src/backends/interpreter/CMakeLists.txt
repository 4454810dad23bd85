target_sources(dotcompute PRIVATE driver.cpp)
