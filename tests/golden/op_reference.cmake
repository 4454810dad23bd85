# The last section of docs/ir.md is made from src/ir/ops.def.
file(READ ${ROOT}/src/ir/ops.def ops)
string(REGEX REPLACE ".*effects\n(// Values.*)// clang-format on.*" "\n\\1" ops "${ops}")
string(REGEX REPLACE "OP\\([A-Za-z0-9]+, +\"([a-z0-9_]+)\", +([-0-9]+), +([A-Za-z]+), +([A-Za-z]+)\\) *(// )?([^\n]*)"
  "| `\\1` | \\2 | \\3 | \\4 | \\6 |" ops "${ops}")
string(REPLACE "| -1 |" "| any |" ops "${ops}")
string(REGEX REPLACE "\n// ([^\n]*)" "\n\\1\n" ops "${ops}")
string(REPLACE "\n\n|" "\n\n| Op | Operands | Types | Effects | Notes |\n| --- | --- | --- | --- | --- |\n|" ops "${ops}")

file(READ ${ROOT}/docs/ir.md page)
string(FIND "${page}" "\n## Ops\n" start)
string(SUBSTRING "${page}" 0 ${start} head)
set(expected "${head}\n## Ops\n${ops}")
if(REFRESH)
  file(WRITE ${ROOT}/docs/ir.md "${expected}")
elseif(NOT page STREQUAL expected)
  message(FATAL_ERROR "docs/ir.md differs from ops.def; build the target refresh-goldens.")
endif()
