if(NOT TARGET program_support)
  return()
endif()

# Tests of the programs' shared code, and runs of the programs themselves (see process.hpp).
infolith_add_tests(programs)
target_link_libraries(test_programs PRIVATE program_tables program_json)
target_compile_options(test_programs PRIVATE -O0)
target_compile_definitions(test_programs PRIVATE
  INFOLITH_EMULATOR="$<JOIN:${CMAKE_CROSSCOMPILING_EMULATOR}, >"
  INFOLITH_PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  INFOLITH_SCRATCH_DIR="${CMAKE_CURRENT_BINARY_DIR}/scratch")

file(GLOB programs ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  if(TARGET ${name})
    add_dependencies(test_programs ${name})
  endif()
endforeach()

# A program that needs the library's insides shows what the library lacks. The test prints each one.
add_test(NAME public_names
  COMMAND sh -c "grep -rnE 'detail::|infolith/detail/' examples; test $? = 1"
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
