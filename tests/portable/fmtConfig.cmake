# The system's fmt as headers only, for a compiler that cannot link its library. See tests/matrix.
add_library(fmt::fmt INTERFACE IMPORTED GLOBAL)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
