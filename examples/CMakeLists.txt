find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

# Flags, the table reader and printing. CLI11, libcsv and nlohmann-json are compiled here alone.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(program_support STATIC ${support})
target_include_directories(program_support PUBLIC .)
target_include_directories(program_support SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${CSV_INCLUDE_DIR})
target_link_libraries(program_support
  PUBLIC infolith_engine fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json ${CSV_LIBRARY})
set_target_properties(program_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# These two run for microseconds, and optimising them would triple their compile time.
set_source_files_properties(support/flags.cpp support/json.cpp PROPERTIES COMPILE_OPTIONS -O0)

# NAME.cpp and NAME/*.cpp become the program NAME, compiled as one unit.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source ${programs})
  cmake_path(GET source STEM name)
  file(STRINGS ${source} uses_mpi REGEX "<infolith/mpi.hpp>")
  if(uses_mpi AND NOT TARGET infolith::mpi)
    continue()
  endif()
  file(GLOB parts CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name} ${source} ${parts})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PRIVATE program_support)
  if(uses_mpi)
    target_link_libraries(${name} PRIVATE infolith::mpi)
  endif()
endforeach()
