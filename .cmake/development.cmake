# Flags for the project's own tests, programs and benchmarks. Users of the library get none of them.

option(INFOLITH_NATIVE "Tune the project's own binaries for this processor" ON)
option(INFOLITH_OPENMP "Use OpenMP in the project's own binaries" ON)
option(INFOLITH_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(infolith_development INTERFACE)
target_link_libraries(infolith_development INTERFACE infolith::infolith)
if(INFOLITH_OPENMP AND TARGET infolith::openmp)
  target_link_libraries(infolith_development INTERFACE infolith::openmp)
endif()
target_compile_options(infolith_development INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wnon-virtual-dtor
  $<$<BOOL:${INFOLITH_WERROR}>:-Werror>
  $<$<BOOL:${INFOLITH_NATIVE}>:-march=native>
  # It has to come before Eigen, whatever a file includes first.
  "SHELL:-include infolith/detail/intrinsics.hpp")

# The engine, compiled once for all the project's binaries. One that links infolith_development
# alone is header-only.
if(CMAKE_BUILD_TYPE OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(infolith_engine STATIC)
else()
  # The tests spend their time in the engine, so it alone is optimised. Linked like this, it keeps
  # its own copies of the inline functions that it shares with their unoptimised files.
  add_library(infolith_engine SHARED)
  target_compile_options(infolith_engine PRIVATE -O1 -fno-semantic-interposition)
  target_link_options(infolith_engine PRIVATE LINKER:-Bsymbolic-functions)
endif()
target_link_libraries(infolith_engine PRIVATE infolith::compiled PUBLIC infolith_development)
target_compile_definitions(infolith_engine PUBLIC INFOLITH_SEPARATE_COMPILATION)

# The engine's projections are slow to compile and few programs use them. So unless the tests or the
# benchmarks share the engine, it leaves them to the programs that link this target.
add_library(infolith_projections INTERFACE)
if(NOT INFOLITH_BUILD_TESTS AND NOT INFOLITH_BUILD_BENCHMARKS)
  set(projections ${PROJECT_SOURCE_DIR}/include/infolith/detail/src/projection.cpp)
  set_property(SOURCE ${projections} PROPERTY HEADER_FILE_ONLY ON)
  target_sources(infolith_projections INTERFACE ${projections})
endif()
