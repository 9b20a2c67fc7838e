# Two units that each include every header, so that linking them finds any definition not inline.
add_executable(test_api fixed_calls.cpp names.cpp)
target_include_directories(test_api PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_api PRIVATE infolith_development Catch2::Catch2WithMain)
target_compile_options(test_api PRIVATE -O0)
add_test(NAME api COMMAND test_api)

# It must fail to compile, with one short message for each mistake and nothing else.
add_library(misuse OBJECT EXCLUDE_FROM_ALL misuse/models.cxx)
target_link_libraries(misuse PRIVATE infolith::infolith)
add_test(NAME misuse COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
  -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse/models.cxx -P ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check.cmake)
