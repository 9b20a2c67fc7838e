#include "programs/process.hpp"

namespace report_tests {

using namespace infolith::test;

TEST_CASE("every program's report is one page of finite plots") {
  using Arguments = std::vector<std::string>;
  auto [program, arguments] = GENERATE(
      table<std::string, Arguments>({{"robust_mean", {}},
                                     {"choose_sensors", {"--gaussian"}},
                                     {"next_experiment", {}},
                                     {"sparse_regression", {}},
                                     {"sparse_regression", {"--size", "0"}},
                                     {"sparse_regression", {"--fdr", "0.1"}},
                                     {"brain_decoding", {"--size", "5", "--continuous"}},
                                     {"plan_and_project", {"--trials", "2"}},
                                     {"memory_retention", {"--trials", "2", "--steps", "2"}}}));
  const std::string path = scratch_file("report.html");
  arguments.insert(arguments.end(), {"--json", "--report", path});
  const nlohmann::json result = run_program(program, arguments).json();
  const std::string page = file_text(path);
  CAPTURE(program);
  CHECK_THAT(page,
             mentions("<svg") && mentions("</html>") && !mentions("http") && !mentions("nan"));
  for (const nlohmann::json& plot : result.value("plots", nlohmann::json::object())) {
    CHECK_THAT(page, mentions(plot.at("title")));
  }
}

TEST_CASE("the plots hold the result's own numbers") {
  const nlohmann::json result =
      run_program("choose_sensors", {"--gaussian", "--count", "3", "--json"}).json();
  const nlohmann::json& series = result["plots"]["information"]["series"];
  CHECK(series[0]["y"].back() == result["information"].back());
  CHECK(series[0]["labels"].back() == result["sensors"].back());
  CHECK(series[1]["y"][0] == result["upper_bound"]);
}

TEST_CASE("names stay text in a report and in predictions on a terminal") {
  const std::string data =
      scratch_file("names.csv", "<script>'&,y\x1b[2J\n1,2.1\n2,3.9\n4,8.2\n3,5.9\n9,18\n");
  const std::string path = scratch_file("report.html");
  const ProgramRun run = run_program(
      "sparse_regression",
      {data, "--response", "y\x1b[2J", "--report", path, "--predict", data, "--output", "-"});
  CHECK_THAT(run.output, mentions("y\\x1b[2J") && !mentions("\x1b"));
  CHECK_THAT(file_text(path),
             mentions("&#60;script&#62;&#39;&#38;") && !mentions("<script") && !mentions("\x1b"));
}

}  // namespace report_tests
