target_sources(dotcompute PRIVATE driver.cpp kernel_job.cpp)
