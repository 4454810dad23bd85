target_sources(dotcompute PRIVATE call.cpp driver.cpp kernel_job.cpp machine_code.cpp replay.cpp)
