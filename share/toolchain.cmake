# For `cmake --toolchain`: makes a build folder name the paths that follow this gpusetup stack, and
# not one generation of it. gpusetup writes this file anew.
set(CUDAToolkit_ROOT "${CMAKE_CURRENT_LIST_DIR}/cuda")
find_program(CMAKE_CUDA_COMPILER nvcc PATHS "${CUDAToolkit_ROOT}/bin" NO_DEFAULT_PATH)

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/compiler/names")
  set(CMAKE_C_COMPILER "${CMAKE_CURRENT_LIST_DIR}/compiler/names/gcc")
  set(CMAKE_CXX_COMPILER "${CMAKE_CURRENT_LIST_DIR}/compiler/names/g++")
  # CMake prefers this variable to CMAKE_CUDA_HOST_COMPILER.
  set(ENV{CUDAHOSTCXX} "${CMAKE_CXX_COMPILER}")
endif()
