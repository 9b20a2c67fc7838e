if(NOT TARGET infolith::cuda)
  message(WARNING "SKIPPED: the CUDA tests, because no nvcc was found")
  return()
endif()

target_compile_options(infolith_cuda PRIVATE -Xcompiler=-Wall,-Wextra,-Wshadow
  $<$<BOOL:${INFOLITH_WERROR}>:-Werror=all-warnings>)

add_executable(test_cuda gpu.cpp)
target_include_directories(test_cuda PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_cuda PRIVATE infolith_engine infolith::cuda Catch2::Catch2WithMain)

add_test(NAME cuda_errors COMMAND test_cuda "~[gpu]")
add_test(NAME cuda COMMAND test_cuda "[gpu]")
set_tests_properties(cuda PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
