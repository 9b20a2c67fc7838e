# Shared by the source tree and the installed package, so that both offer the same targets.

# Finds Eigen and Boost, unless the user's project already has them. Sets `complaint` to a message
# if one is absent or too old, and otherwise to nothing.
function(infolith_find_dependencies complaint)
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE) # asking for 3.4 would reject Eigen 5
  endif()
  if(NOT TARGET Boost::headers)
    find_package(Boost 1.74 QUIET CONFIG)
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

# Adds infolith::compiled, and infolith::openmp and infolith::mpi if the machine has what they need.
# `headers` is the folder that holds infolith/.
function(infolith_add_optional_targets headers)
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
endfunction()
