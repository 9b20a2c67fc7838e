# A user's project, which gets infolith in the way that WAY names.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)

if(WAY STREQUAL package)
  find_package(infolith 1.0 REQUIRED ${COMPONENTS})
  find_package(infolith REQUIRED) # as a second dependency of the user's would
elseif(WAY STREQUAL subdirectory)
  add_subdirectory(${FROM} infolith)
else()
  include(FetchContent)
  FetchContent_Declare(infolith GIT_REPOSITORY file://${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(infolith)
endif()

add_executable(main main.cpp)
target_link_libraries(main PRIVATE infolith::infolith)
add_custom_command(TARGET main POST_BUILD COMMAND main)

add_executable(compiled EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(compiled PRIVATE infolith::compiled)
target_compile_options(compiled PRIVATE -DUSERS_OWN_FLAG)

# A real call in each mode. These take minutes, so only tests/matrix builds them.
add_executable(fit EXCLUDE_FROM_ALL fit.cpp)
target_link_libraries(fit PRIVATE infolith::infolith)
add_executable(fit_compiled EXCLUDE_FROM_ALL fit.cpp)
target_link_libraries(fit_compiled PRIVATE infolith::compiled)
foreach(program fit fit_compiled)
  add_custom_command(TARGET ${program} POST_BUILD COMMAND ${program})
endforeach()

if(TARGET infolith::openmp AND TARGET infolith::mpi)
  add_executable(optional optional.cpp)
  target_link_libraries(optional PRIVATE infolith::openmp infolith::mpi)
  add_custom_command(TARGET optional POST_BUILD COMMAND optional)
endif()
