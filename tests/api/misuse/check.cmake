# Builds the target "misuse", whose errors must match its "// error: TEXT" comments one to one.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD} --target misuse
  OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REPLACE ";" "," output "${output}")
string(REGEX MATCHALL "error: [^\n]*" errors "${output}")
file(STRINGS ${SOURCE} comments REGEX "// error: ")

foreach(comment ${comments})
  string(REGEX REPLACE ".*// error: " "" wanted "${comment}")
  list(LENGTH errors before)
  list(FILTER errors EXCLUDE REGEX "${wanted}")
  list(LENGTH errors after)
  if(after EQUAL before)
    message(FATAL_ERROR "No error says \"${wanted}\":\n${output}")
  endif()
endforeach()
if(errors)
  message(FATAL_ERROR "Errors that name no member: ${errors}")
endif()
