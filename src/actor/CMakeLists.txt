target_sources(dotcompute PRIVATE
  callbacks.cpp deadlocks.cpp engine.cpp family.cpp family_api.cpp holds.cpp inbox.cpp latency.cpp letters.cpp
  mail_store.cpp mailbox.cpp reply.cpp reports.cpp residency.cpp runner.cpp supervision.cpp system.cpp system_api.cpp timers.cpp
  topics.cpp)
