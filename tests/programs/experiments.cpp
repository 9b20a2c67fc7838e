#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "programs/process.hpp"

namespace {

/// Every number in what a program prints, in order.
std::vector<double> printed_numbers(const std::string& name) {
  auto run = infolith::test::run_program(name, {});
  REQUIRE(run.status == 0);
  std::replace_if(
      run.output.begin(), run.output.end(), [](char c) { return c == '(' || c == '['; }, ' ');
  std::vector<double> numbers;
  std::istringstream words(run.output);
  for (std::string word; words >> word;) {
    if (double number = 0; std::istringstream(word) >> number) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace

TEST_CASE("sampling_times keeps its spacing and its fixed time") {
  const std::vector<double> numbers = printed_numbers("sampling_times");
  REQUIRE(numbers.size() == 9);
  for (std::size_t k = 1; k < 6; ++k) {
    CHECK(numbers[k] - numbers[k - 1] >= 0.49);  // two decimals are printed
  }
  CHECK(numbers[5] == 24);
  CHECK(numbers[7] <= numbers[6]);
  CHECK(numbers[6] <= numbers[8]);
}

TEST_CASE("find_source finds its source") {
  const std::vector<double> numbers = printed_numbers("find_source");
  REQUIRE(numbers.size() == 8 * 4 + 4);
  const double* found = &numbers[32];
  CHECK(std::abs(found[0] - 0.8) < 4 * found[1]);
  CHECK(std::abs(found[2] + 1.3) < 4 * found[3]);
  CHECK(std::hypot(found[1], found[3]) < 0.5);  // the prior's is 1.4
}
