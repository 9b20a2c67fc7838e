# The headers, a CMake package, a pkg-config file and a CPack archive. All of them can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/infolith)

install(DIRECTORY include/infolith DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/infolith)
install(TARGETS infolith EXPORT infolith-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT infolith-targets NAMESPACE infolith:: DESTINATION ${package_folder})

write_basic_package_version_file(infolith-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES .cmake/infolith-config.cmake .cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/infolith-config-version.cmake DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig OUTPUT_VARIABLE headers_from_pkgconfig)
configure_file(.cmake/infolith.pc.in infolith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/infolith.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME infolith-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ /\\.build/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
