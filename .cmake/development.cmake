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
target_link_libraries(infolith_engine PUBLIC infolith_development)
target_compile_definitions(infolith_engine PUBLIC INFOLITH_SEPARATE_COMPILATION)

if(INFOLITH_BUILD_TESTS OR INFOLITH_BUILD_BENCHMARKS OR NOT CMAKE_BUILD_TYPE)
  set(INFOLITH_WHOLE_ENGINE ON)
  target_link_libraries(infolith_engine PRIVATE infolith::compiled)
else()
  # examples/run builds one program at a time, which should wait only for the parts that it uses.
  set(engine_sources ${PROJECT_SOURCE_DIR}/include/infolith/detail/src)
  target_sources(infolith_engine PRIVATE ${engine_sources}/common.cpp)
  function(add_engine_part name)
    list(TRANSFORM ARGN REPLACE "(.+)" "${engine_sources}/\\1.cpp" OUTPUT_VARIABLE sources)
    add_library(infolith_${name} STATIC ${sources})
    target_link_libraries(infolith_${name} PUBLIC infolith_engine)
  endfunction()
  add_engine_part(information information samples)
  add_engine_part(planning planning box)
  add_engine_part(projection projection)
  add_engine_part(regression outcomes regression supports)
  target_link_libraries(infolith_planning PUBLIC infolith_information)
endif()
