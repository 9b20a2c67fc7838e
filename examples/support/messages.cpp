#include "support/messages.hpp"

#include <cstdio>
#include <new>

#include "support/text.hpp"

namespace programs {

std::vector<std::string>& messages_so_far() {
  static std::vector<std::string> messages;
  return messages;
}

void print_message(std::string_view label, std::string_view text) {
  std::fflush(stdout);
  fmt::print(stderr, "{}\n",
             messages_so_far().emplace_back(fmt::format("{}: {}", label, printable(text))));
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
