if(NOT TARGET program_support)
  return()
endif()

# Tests of the programs' shared code, and runs of the programs themselves (see process.hpp).
infolith_add_tests(programs)
find_package(nlohmann_json REQUIRED)
target_link_libraries(test_programs PRIVATE program_support nlohmann_json::nlohmann_json)
target_compile_options(test_programs PRIVATE -O0)
target_compile_definitions(test_programs PRIVATE
  INFOLITH_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  INFOLITH_SCRATCH_DIR="${CMAKE_CURRENT_BINARY_DIR}/scratch")
