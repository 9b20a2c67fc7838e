# find_package(infolith [COMPONENTS openmp mpi cuda]) gives infolith::infolith, infolith::compiled
# and those of the optional targets that it can. A component makes its target a requirement.

include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
infolith_find_dependencies(infolith_NOT_FOUND_MESSAGE)
if(infolith_NOT_FOUND_MESSAGE)
  set(infolith_FOUND FALSE)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/infolith-targets.cmake)
get_target_property(infolith_headers infolith::infolith INTERFACE_INCLUDE_DIRECTORIES)
infolith_add_optional_targets(infolith::infolith ${infolith_headers})

foreach(infolith_component IN LISTS infolith_FIND_COMPONENTS)
  if(TARGET infolith::${infolith_component})
    set(infolith_${infolith_component}_FOUND TRUE)
  elseif(infolith_FIND_REQUIRED_${infolith_component})
    set(infolith_FOUND FALSE)
    set(infolith_NOT_FOUND_MESSAGE "infolith::${infolith_component} is not available here.")
  endif()
endforeach()
