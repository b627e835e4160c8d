find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS */*.cpp)
add_executable(unit_tests ${test_sources})
target_include_directories(unit_tests PRIVATE .)
target_compile_options(unit_tests PRIVATE -O0)  # They take far longer to optimise than to run.
target_link_libraries(unit_tests PRIVATE gpusetup_core LibArchive::LibArchive GTest::gmock_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
