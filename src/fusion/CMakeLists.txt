target_sources(dotcompute PRIVATE
  affine.cpp assembly.cpp bands.cpp definition.cpp forward.cpp kernel.cpp merge.cpp recompute.cpp splice.cpp tile.cpp)
