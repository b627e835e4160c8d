#!/usr/bin/env bash
# clang-tidy on one file, unless it has passed before with the same sources, settings and libraries.
# Arguments: a folder to remember that in, the build's folder, options, and last the file.
set -euo pipefail

passed=$1
file=${*: -1}
mapfile -t inputs < <(g++ -std=c++20 -MM -MG -Isrc -Iplatform -Itests "$file" |
  tr -s ' \\\n' '\n' | grep -E '^(src|platform|tests)/')
key=$({
  dpkg-query -W clang-tidy 'lib*-dev' nlohmann-json3-dev 2>/dev/null || clang-tidy --version
  sha256sum .clang-tidy tests/.clang-tidy CMakeLists.txt cmake/windows.cmake "${inputs[@]}"
  echo "${@:3:$#-3}"
} | sha256sum)
[[ -e $passed/${key%% *} ]] && exit

clang-tidy --quiet -p "${@:2}" 2>&1 | { grep -Ev '^[0-9]+ warnings? generated' || true; }
mkdir -p "$passed"
touch "$passed/${key%% *}"
