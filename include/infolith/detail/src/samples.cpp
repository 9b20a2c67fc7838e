// The part of the compiled engine that finds information from samples alone.

#include <infolith/detail/samples/samples.ipp>
