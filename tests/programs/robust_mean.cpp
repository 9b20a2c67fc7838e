#include "programs/process.hpp"

namespace robust_mean_tests {

using namespace infolith::test;

TEST_CASE("robust_mean resists the wild readings of its simulated table") {
  const auto result = run_program("robust_mean", {"--json"}).json();
  CHECK(std::abs(result["value"].get<double>() - 10) <
        (result["sample_mean"].get<double>() - 10) / 3);
  CHECK(result["lower"] < 10);
  CHECK(result["upper"] > 10);
  CHECK(result["guaranteed"] == false);
}

TEST_CASE("robust_mean reads one column, and asks before it drops a row") {
  const std::string path = scratch_file("masses.csv", "age;Body Mass\nNA;1,5\n3;\n4;2,5\n5;3,5\n");
  const ProgramRun refused = run_program("robust_mean", {path, "--column", "body mass"});
  CHECK(refused.status == 1);
  CHECK(refused.output.empty());
  CHECK_THAT(refused.messages, mentions("line 3") && mentions("--drop-missing-rows"));
  const auto result = run_program("robust_mean", {path, "--column", "body mass", "--json",
                                                  "--drop-missing-rows", "--variance-bound", "1"})
                          .json();
  CHECK_THAT(result["value"].get<double>(), WithinAbs(2.5, 1e-12));
  CHECK(result["count"] == 3);
  CHECK(result["guaranteed"] == true);
  CHECK_THAT(run_program("robust_mean", {path}).messages, mentions("--column"));
  CHECK_THAT(run_program("robust_mean", {"--help"}).output, mentions("--confidence"));
}

TEST_CASE("robust_mean claims no certainty from equal values") {
  const std::string path = scratch_file("faults.csv", "faults\n0\n0\n0\n0\n");
  CHECK_THAT(run_program("robust_mean", {path}).output, mentions("--variance-bound"));
  const auto result = run_program("robust_mean", {path, "--json"}).json();
  CHECK(result["value"] == 0);
  CHECK(result["upper"].is_null());
}

}  // namespace robust_mean_tests
