find_package(GTest REQUIRED)
include(GoogleTest)

set(family posix)
if(WIN32)
  set(family win)
endif()
file(GLOB sources CONFIGURE_DEPENDS platform/${family}/*.cpp)
file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */*.cpp)
list(FILTER files EXCLUDE REGEX "^fuzz/")
add_unit(tests ${files})
add_executable(unit_tests ${sources} ${windows_manifest})
target_include_directories(unit_tests PRIVATE .)
# They take far longer to optimise than to run.
target_compile_options(unit_tests PRIVATE $<IF:$<BOOL:${MSVC}>,/Od,-O0>)
if(MINGW)
  # Their one unit has more sections than a plain object file can hold.
  target_compile_options(unit_tests PRIVATE -Wa,-mbig-obj)
endif()
target_link_libraries(unit_tests PRIVATE gpusetup_core BZip2::BZip2 LibArchive::LibArchive
                                         LibLZMA::LibLZMA GTest::gmock)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# Every build compiles it, so that the linters see it.
add_library(fuzz_targets OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_targets PUBLIC gpusetup_core)
if(GPUSETUP_SANITIZE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
