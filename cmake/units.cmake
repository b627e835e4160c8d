# Compiles several sources as one unit. Most of the time of the compiler and of clang-tidy goes on
# the libraries' headers, so this is about four times as fast. Names in the anonymous namespaces of
# one unit must differ.
#
# Appends the unit to the list `sources`. The files are relative to an include folder, which lets
# ccache serve other checkouts; clang's analyzer looks into included sources only under this name.
function(add_unit name)
  set(unit "${CMAKE_CURRENT_BINARY_DIR}/UnifiedSource-${name}.cpp")
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT "${unit}" CONTENT "${text}")
  set(sources ${sources} "${unit}" PARENT_SCOPE)
endfunction()
