find_package(benchmark REQUIRED)

# AREA/NAME.cpp becomes the binary bench_AREA_NAME.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
foreach(source ${sources})
  string(REGEX REPLACE "(.*)/(.*)\\.cpp" "bench_\\1_\\2" target ${source})
  add_executable(${target} ${source})
  target_include_directories(${target} PRIVATE
    . ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE infolith_engine benchmark::benchmark)
endforeach()
