# Catch2 2's main(), compiled here, for a compiler that cannot link the system's copy. See tests/matrix.
file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
add_library(Catch2::Catch2WithMain ALIAS catch_main)
target_compile_features(catch_main PRIVATE cxx_std_20)
target_compile_options(catch_main PRIVATE -O0)
