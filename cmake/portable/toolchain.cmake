# Builds for any Linux with glibc 2.17 or later, with conda-forge's GCC, which must be on PATH.
# GPUSETUP_LIBRARIES in the environment names the folder that libraries.sh has filled.
set(CMAKE_C_COMPILER x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER x86_64-conda-linux-gnu-g++)

set(GPUSETUP_LIBRARIES "$ENV{GPUSETUP_LIBRARIES}" CACHE PATH "")
set(CMAKE_FIND_ROOT_PATH "${GPUSETUP_LIBRARIES}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -pthread")
set(CMAKE_SKIP_RPATH ON)
set(OPENSSL_USE_STATIC_LIBS ON)
# GCC 13 wrongly sees an overflow in fmt 9's bigint.
set(CMAKE_CXX_FLAGS_INIT -Wno-array-bounds)
