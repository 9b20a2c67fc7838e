add_test(NAME install
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})

# The same calls from a file with OpenMP and from one without, linked in both orders. Nothing is
# inlined, so the linker keeps one copy of every function that the two share.
if(TARGET infolith::openmp)
  foreach(file with_openmp without_openmp)
    add_library(${file} OBJECT linking/team_size.cpp)
    target_link_libraries(${file} PRIVATE infolith::infolith)
    target_compile_options(${file} PRIVATE -O0)
  endforeach()
  target_link_libraries(with_openmp PRIVATE infolith::openmp)
  add_executable(openmp_first $<TARGET_OBJECTS:with_openmp> $<TARGET_OBJECTS:without_openmp>)
  add_executable(openmp_last $<TARGET_OBJECTS:without_openmp> $<TARGET_OBJECTS:with_openmp>)
  foreach(program openmp_first openmp_last)
    target_link_libraries(${program} PRIVATE infolith::openmp)
    add_test(NAME install_${program} COMMAND ${program})
  endforeach()
endif()

# A file that has the flags of the tests' own engine, and then `flag`, must fail to link with it.
function(infolith_refuse name flag)
  add_executable(${name} EXCLUDE_FROM_ALL linking/other_flags.cpp)
  target_link_libraries(${name} PRIVATE infolith_engine last_flag_${name})
  add_library(last_flag_${name} INTERFACE)
  target_compile_options(last_flag_${name} INTERFACE ${flag})
  add_test(NAME install_${name}
    COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${name})
  set_tests_properties(install_${name} PROPERTIES RUN_SERIAL ON
    PASS_REGULAR_EXPRESSION "undefined[^\n]*engine_built_with_the_same_flags")
endfunction()

if(INFOLITH_OPENMP AND TARGET infolith::openmp)
  infolith_refuse(other_openmp -fno-openmp)
endif()
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_FLAGS -march=native)
check_cxx_symbol_exists(__AVX__ "" INFOLITH_HAS_AVX)
if(INFOLITH_NATIVE AND INFOLITH_HAS_AVX)
  infolith_refuse(other_march -march=x86-64)
endif()
