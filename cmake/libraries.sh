#!/usr/bin/env bash
# Builds static libraries from Debian's source packages: libraries.sh mingw|portable FOLDER
# Each is built once: a changed script starts afresh, and an interrupted run carries on.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
system=$here/${1:?name the system}
prefix=${2:?name the folder to fill}
MAKEFLAGS=-j$(nproc)
export GPUSETUP_LIBRARIES=$prefix MAKEFLAGS

stamp=$(cat "$here/libraries.sh" "$system"/* | sha256sum)
[[ -f $prefix/stamp && $(<"$prefix/stamp") == "$stamp" ]] || rm -rf "$prefix"
mkdir -p "$prefix"/{include,lib,licences,built}
echo "$stamp" >"$prefix/stamp"

work=$(mktemp -d)
chmod 755 "$work" # For apt, which downloads as a user of its own.
trap 'rm -rf "$work"' EXIT

# The machine's own apt settings may list no sources, and stay as they are.
debian() {
  apt-get -qq -oDir::Etc::sourcelist="$work/sources.list" -oDir::Etc::sourceparts=- \
    -oDir::State::lists="$work/lists" -oDir::Cache="$work" "$@"
}

read_index() {
  [[ -d $work/lists ]] && return
  local release archive
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016  # apt fills it in.
  archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release")
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${archive%%$'\n'*} $release main" >"$work/sources.list"
  mkdir -p "$work/lists/partial"
  debian update
}

# The first argument is the folder of CMakeLists.txt; the rest are settings.
with_cmake() {
  cmake -S "$1" -B made -G Ninja --toolchain "$system/toolchain.cmake" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_{SHARED_LIBS,TESTING}=OFF "${@:2}"
}

install_with_cmake() {
  with_cmake "$@"
  ninja -C made install
}

build_bzip2() {
  make libbz2.a CC="$compiler" AR="$target-ar" RANLIB="$target-ranlib" CFLAGS=-O3
  cp libbz2.a "$prefix/lib"
  cp bzlib.h "$prefix/include"
}

build_xz-utils() {
  CC=$compiler ./configure --host="$target" --prefix="$prefix" --disable-shared --disable-nls
  make -C src/liblzma install
}

build_libzstd() {
  install_with_cmake build/cmake -DZSTD_{BUILD_SHARED,BUILD_PROGRAMS,LEGACY_SUPPORT}=OFF
}

build_libisal() {
  make -f Makefile.unx lib units=igzip CC="$compiler" AR="$target-ar" AS=nasm DEBUG= DEBUG_nasm= \
    "${isal_settings[@]}"
  cp bin/isa-l.a "$prefix/lib/libisal.a"
  mkdir -p "$prefix/include/isa-l"
  cp include/*.h "$prefix/include/isa-l"
}

build_libarchive() {
  prepare_libarchive
  with_cmake . -DENABLE_{TEST,TAR,CPIO,CAT,OPENSSL,LIBXML2,EXPAT,ICONV,ACL,XATTR,WERROR}=OFF
  ninja -C made archive_static
  cp made/libarchive/libarchive*.a "$prefix/lib/libarchive.a"
  cp libarchive/archive{,_entry}.h "$prefix/include"
}

build_openssl() {
  CC=$compiler AR=$target-ar RANLIB=$target-ranlib perl Configure "${openssl_settings[@]}" \
    no-{shared,tests,module,engine,autoload-config,legacy} \
    no-{dsa,cms,ts,ct,cmp,srp,sm2,sm3,sm4,aria,camellia}
  make build_generated
  make "${openssl_libraries[@]}"
  cp "${openssl_libraries[@]}" "$prefix/lib"
  cp -r include/openssl "$prefix/include"
}

build_curl() {
  install_with_cmake . -DHTTP_ONLY=ON "${curl_settings[@]}" \
    -D{BUILD_CURL_EXE,CURL_USE_LIBSSH2,CURL_USE_LIBPSL,CURL_ZLIB,USE_LIBIDN2}=OFF
}

build_yaml-cpp() { install_with_cmake . -DYAML_CPP_BUILD_{TESTS,TOOLS}=OFF; }
build_fmtlib() { install_with_cmake . -DFMT_{DOC,TEST}=OFF; }
build_googletest() { install_with_cmake .; }

# These are headers alone, the same for every system.
share_headers() {
  mkdir -p "$prefix/share/cmake"
  cp -r /usr/include/{CLI,nlohmann,toml++} "$prefix/include"
  cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$prefix/share/cmake"
  echo 'add_library(tomlplusplus::tomlplusplus INTERFACE IMPORTED)' \
    >"$prefix/tomlplusplus-config.cmake"
  cp /usr/share/doc/libcli11-dev/copyright "$prefix/licences/cli11.txt"
  cp /usr/share/doc/nlohmann-json3-dev/copyright "$prefix/licences/nlohmann-json.txt"
  cp /usr/share/doc/libtomlplusplus-dev/copyright "$prefix/licences/tomlplusplus.txt"
}

# shellcheck source=cmake/mingw/settings.sh
source "$system/settings.sh"

[[ -d $prefix/include/CLI ]] || share_headers
for name in "${libraries[@]}"; do
  [[ -f $prefix/built/$name ]] && continue
  echo "building $name for $target (once)" >&2
  read_index
  mkdir "$work/$name"
  set +e
  (
    set -e
    cd "$work/$name"
    debian source "$name"
    cd ./*/
    "build_$name"
    cp debian/copyright "$prefix/licences/$name.txt"
  ) >"$work/log" 2>&1
  status=$?
  set -e
  ((status == 0)) || { tail -n 40 "$work/log" >&2 && exit "$status"; }
  touch "$prefix/built/$name"
done
