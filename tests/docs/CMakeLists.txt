# Compiles and runs the ```cpp blocks of the README and the guides. A page's blocks become one
# function. All pages share one unoptimised unit, and so the cost of Eigen and the library.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/guide/*.md)
set(source ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
add_custom_command(OUTPUT ${source}
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=${source}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${pages} extract.cmake
  COMMENT "Extracting the snippets of the docs" VERBATIM)

add_executable(test_docs ${source})
target_link_libraries(test_docs PRIVATE infolith_engine)
if(TARGET infolith::mpi)
  target_link_libraries(test_docs PRIVATE infolith::mpi)
endif()
# A snippet may name a result only to show it.
target_compile_options(test_docs PRIVATE -O0 -Wno-unused -Wno-unused-parameter -Wno-shadow)
add_test(NAME docs COMMAND test_docs)
