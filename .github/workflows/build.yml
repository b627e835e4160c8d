name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      options: --privileged # The tests make network namespaces.
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git procps zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/gpusetup-dev
          key: linux-${{ github.sha }}
          restore-keys: linux-
      - run: .ci/run
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: windows-2022, vcpkg: x64-windows-static-md}
          - {os: macos-15, vcpkg: arm64-osx}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Build the libraries
        run: >
          vcpkg install --triplet ${{ matrix.vcpkg }} bzip2 cli11 curl fmt gtest isal libarchive
          liblzma nlohmann-json openssl tomlplusplus yaml-cpp zlib
      - name: Build
        run: |
          cmake -S . -B build/native -DCMAKE_BUILD_TYPE=Release -DGPUSETUP_TESTS=ON \
            --toolchain "$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake" \
            -DVCPKG_TARGET_TRIPLET=${{ matrix.vcpkg }}
          cmake --build build/native --config Release --parallel 4
          cmake --install build/native --config Release --prefix "$RUNNER_TEMP/gpusetup"
      - run: ctest --test-dir build/native -C Release --output-on-failure --no-tests=error
      - name: Install and verify a real stack
        working-directory: ${{ runner.temp }}
        run: gpusetup/bin/gpusetup apply tf2-cpu
