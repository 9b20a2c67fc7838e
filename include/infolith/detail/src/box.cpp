// The part of the compiled engine that searches a box for an action or a design.

#include <infolith/detail/box/best_action.ipp>
#include <infolith/detail/design/design.ipp>
