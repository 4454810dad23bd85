target_sources(dotcompute PRIVATE api.cpp driver.cpp kernel.cpp queue.cpp)
