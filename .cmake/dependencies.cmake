# Shared by the source tree and the installed package, so that both offer the same targets.

# Finds Eigen and Boost, unless the user's project already has them. Sets `complaint` to a message
# if one is absent or too old, and otherwise to nothing.
function(infolith_find_dependencies complaint)
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE) # asking for 3.4 would reject Eigen 5
  endif()
  if(NOT TARGET Boost::headers)
    # A root that holds only headers has no CMake package, and the system's would win over it.
    find_path(INFOLITH_BOOST_HEADERS boost/version.hpp NO_DEFAULT_PATH PATH_SUFFIXES include
      HINTS ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT)
    mark_as_advanced(INFOLITH_BOOST_HEADERS)
    file(GLOB package ${INFOLITH_BOOST_HEADERS}/../lib*/cmake/Boost-*)
    if(INFOLITH_BOOST_HEADERS AND NOT package)
      file(STRINGS ${INFOLITH_BOOST_HEADERS}/boost/version.hpp version REGEX "define BOOST_VERSION ")
      string(REGEX MATCH "[0-9]+" version "${version}")
      if(version GREATER_EQUAL 107400)
        add_library(Boost::headers INTERFACE IMPORTED GLOBAL)
        target_include_directories(Boost::headers INTERFACE ${INFOLITH_BOOST_HEADERS})
      endif()
    else()
      find_package(Boost 1.74 QUIET CONFIG HINTS ${BOOST_ROOT} ENV BOOST_ROOT)
    endif()
  endif()
  set(text "")
  if(NOT TARGET Eigen3::Eigen OR (Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4))
    string(APPEND text "infolith needs Eigen 3.4 or later (libeigen3-dev on Debian). ")
  endif()
  if(NOT TARGET Boost::headers)
    string(APPEND text "infolith needs the headers of Boost 1.74 or later (libboost-dev on Debian).")
  endif()
  set(${complaint} "${text}" PARENT_SCOPE)
endfunction()

# Adds infolith::compiled; infolith::openmp and infolith::mpi if the machine has what they need; and
# infolith::cuda if the project has enabled CUDA. `library` is the real name of infolith::infolith, and
# `headers` the folder that holds infolith/.
function(infolith_add_optional_targets library headers)
  # Where Boost is built as a part of the project, each of its libraries has its own include folder.
  foreach(part crc math random)
    if(TARGET boost_${part})
      set_property(TARGET ${library} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:Boost::${part}>)
    endif()
  endforeach()

  # The engine's sources join the user's own target, so they get exactly its flags.
  if(NOT TARGET infolith::compiled)
    file(GLOB engine CONFIGURE_DEPENDS ${headers}/infolith/detail/src/*.cpp)
    add_library(infolith::compiled INTERFACE IMPORTED GLOBAL)
    target_link_libraries(infolith::compiled INTERFACE infolith::infolith)
    target_compile_definitions(infolith::compiled INTERFACE INFOLITH_SEPARATE_COMPILATION)
    target_sources(infolith::compiled INTERFACE ${engine})
  endif()

  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND AND NOT TARGET infolith::openmp)
    add_library(infolith::openmp INTERFACE IMPORTED GLOBAL)
    target_link_libraries(infolith::openmp INTERFACE infolith::infolith OpenMP::OpenMP_CXX)
  endif()

  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET infolith::mpi)
    add_library(infolith::mpi INTERFACE IMPORTED GLOBAL)
    target_link_libraries(infolith::mpi INTERFACE infolith::infolith MPI::MPI_CXX)
    # Only MPI's C interface is used. MPI_CXX_SKIP_MPICXX would also change the user's own target.
    target_compile_definitions(infolith::mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  endif()

  # A library of its own, so that nvcc gets none of the flags of the user's C++ files.
  if(CMAKE_CUDA_COMPILER_LOADED AND NOT TARGET infolith::cuda)
    add_library(infolith_cuda STATIC EXCLUDE_FROM_ALL ${headers}/infolith/detail/src/gpu.cu)
    add_library(infolith::cuda ALIAS infolith_cuda)
    target_include_directories(infolith_cuda PRIVATE ${headers})
    target_compile_features(infolith_cuda PRIVATE cuda_std_17)
    target_link_libraries(infolith_cuda INTERFACE infolith::infolith)
    set_target_properties(infolith_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endfunction()
