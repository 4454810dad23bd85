target_sources(dotcompute PRIVATE
  any_column.cpp arrow_export.cpp arrow_import.cpp arrow_reader.cpp bits.cpp column_type.cpp concatenate.cpp
  decimals.cpp table.cpp text_table.cpp)
