#include <infolith/core/types.hpp>

int main() {}
