find_package(Catch2 REQUIRED)

# One binary for each folder, compiled as one unit so that its files share Eigen's instantiations.
function(infolith_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(test_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${folder} PRIVATE infolith_engine Catch2::Catch2WithMain)
  target_compile_definitions(test_${folder} PRIVATE
    INFOLITH_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared"
    INFOLITH_TEST_DATA="${PROJECT_SOURCE_DIR}/tests")
  add_test(NAME ${folder} COMMAND test_${folder})
endfunction()

foreach(folder core robust model selection projection information planning regression)
  infolith_add_tests(${folder})
endforeach()

# Their own models run millions of times, so optimising them saves more than it costs.
if(NOT CMAKE_BUILD_TYPE)
  foreach(binary test_information test_planning gaussian_mrf gene_network plan_and_project)
    if(TARGET ${binary})
      target_compile_options(${binary} PRIVATE -O1)
    endif()
  endforeach()
endif()

# Compiled and never run, so that a machine without AVX-512 still sees that code's warnings.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_library(wide_vectors OBJECT wide_vectors.cpp)
  target_link_libraries(wide_vectors PRIVATE infolith_development)
  set_source_files_properties(wide_vectors.cpp PROPERTIES COMPILE_OPTIONS "-O2;-march=x86-64-v4")
endif()

# GCC must refuse this file, and Clang must get it right.
add_executable(unsafe_math EXCLUDE_FROM_ALL unsafe_math.cpp)
target_link_libraries(unsafe_math PRIVATE infolith::infolith)
target_compile_options(unsafe_math PRIVATE -O2 -funsafe-math-optimizations)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_test(NAME unsafe_math
    COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target unsafe_math)
  set_tests_properties(unsafe_math PROPERTIES RUN_SERIAL ON PASS_REGULAR_EXPRESSION "infolith needs")
else()
  set_target_properties(unsafe_math PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME unsafe_math COMMAND unsafe_math)
endif()

# Tests that need more than the library describe themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
