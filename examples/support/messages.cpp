#include "support/messages.hpp"

#include <cstdio>
#include <new>

#include "support/text.hpp"

namespace programs {

void print_message(std::string_view label, std::string_view text) {
  std::fflush(stdout);
  fmt::print(stderr, "{}: {}\n", label, printable(text));
}

int run(const std::function<void()>& body) {
  try {
    body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      fail("the result could not be written");
    }
    return 0;
  } catch (const Exit& exit) {
    return exit.status;
  } catch (const std::bad_alloc&) {
    print_message("error", "there is not enough memory for a problem of this size");
  } catch (const std::exception& error) {
    print_message("error", error.what());
  }
  return 1;
}

}  // namespace programs
