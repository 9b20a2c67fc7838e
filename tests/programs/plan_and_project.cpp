#include "programs/process.hpp"

TEST_CASE("planned rows recover a support sooner than random rows") {
  const auto result = infolith::test::run_program("plan_and_project", {"--json"}).json();
  CHECK(result["random"].get<double>() - result["planned"].get<double>() >
        2 * result["standard_error"].get<double>());
}
