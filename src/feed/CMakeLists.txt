target_sources(dotcompute PRIVATE checks.cpp cutters.cpp feed_api.cpp pump.cpp queue.cpp state.cpp subscribers.cpp)
