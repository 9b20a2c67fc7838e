# Compiles and runs the ```cpp blocks of the README and the guides, each page as a program of its own.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/guide/*.md)
foreach(page ${pages})
  file(STRINGS ${page} blocks REGEX "^```cpp$")
  if(NOT blocks)
    continue()
  endif()
  cmake_path(GET page STEM name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${source} -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
    DEPENDS ${page} extract.cmake
    COMMENT "Extracting the snippets of ${name}" VERBATIM)
  add_executable(page_${name} ${source})
  target_link_libraries(page_${name} PRIVATE infolith_engine)
  # A snippet may name a result only to show it.
  target_compile_options(page_${name} PRIVATE -O0 -Wno-unused -Wno-unused-parameter -Wno-shadow)
  add_test(NAME docs_${name} COMMAND page_${name})
endforeach()

add_test(NAME docs_reference
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/coverage.cmake)
