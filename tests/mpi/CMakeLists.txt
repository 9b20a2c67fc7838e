if(NOT TARGET infolith::mpi)
  message(WARNING "SKIPPED: the MPI tests, because no MPI was found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_mpi ${sources})
set_target_properties(test_mpi PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(test_mpi PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_mpi PRIVATE infolith_engine infolith::mpi Catch2::Catch2WithMain)
target_compile_options(test_mpi PRIVATE -O0)  # the problems are small, and compiling is the cost

# add_mpi_test(NAME RANKS [TEST_FILTER...]). The settings are Open MPI's, for a container with few
# cores. A deadlock fails by the timeout.
function(add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:test_mpi> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_MCA_mpi_yield_when_idle=1")
endfunction()

foreach(ranks 1 2 3)
  add_mpi_test(mpi_${ranks} ${ranks})
endforeach()
add_mpi_test(mpi_halves 4 "*split communicator*")
add_mpi_test(mpi_tcp 2 "each item*,*exception*")
set_property(TEST mpi_tcp APPEND PROPERTY ENVIRONMENT OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=lo)
