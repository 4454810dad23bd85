target_sources(dotcompute PRIVATE
  api.cpp bands.cpp candidates.cpp draft.cpp explain.cpp fuse.cpp gather.cpp graph.cpp graphviz.cpp plan.cpp recording.cpp
  temporaries.cpp tune.cpp work.cpp)
