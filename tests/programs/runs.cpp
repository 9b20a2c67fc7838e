// The programs on a table of runs with numeric targets.

#include <sstream>

#include "programs/process.hpp"
#include "support/epidemic.hpp"

namespace infolith::test {
namespace {

std::string epidemic_file() {
  Rng rng{1};
  std::ostringstream text;
  text << "beta,gamma,d2,d5,d8,d12,d16,d24,d40,d60\n"
       << epidemic_runs(2000, rng).format({8, Eigen::DontAlignCols, ",", "\n"});
  return scratch_file("epidemic.csv", text.str());
}

}  // namespace

TEST_CASE("next_experiment learns numeric targets from runs that include their noise") {
  const std::string file = epidemic_file();
  const auto advice =
      run_program("next_experiment", {"--json", "--skip", "gamma", "--target", "beta", file})
          .json();
  CHECK(advice["next"][0] == "d8");
  REQUIRE(advice["candidates"].size() == 8);
  for (std::size_t day = 0; day < 8; ++day) {
    CHECK_THAT(advice["candidates"][day]["information"].get<double>(),
               WithinAbs(about_infection[day], 0.1));
  }
  const std::string readings = scratch_file("early.csv", "measurement,value\nd8,40\n");
  const ProgramRun later = run_program(
      "next_experiment", {file, "--json", "--target", "beta", "gamma", "--readings", readings});
  CHECK(later.json()["candidates"].size() == 7);
  CHECK_THAT(later.messages, mentions("approximate"));
  CHECK_THAT(run_program("next_experiment", {file}).messages, mentions("--target"));
}

TEST_CASE("next_experiment allows for a baseline that was read, and warns of too sharp readings") {
  Rng rng{2};
  std::ostringstream text;
  text << "t,sign,base,gross,weak\n";
  for (int row = 0; row < 1000; ++row) {
    const double t = rng.normal();
    const double base = 100 * rng.normal();
    text << t << ',' << (t > 0) << ',' << base << ',' << base + t + 0.3 * rng.normal() << ','
         << t + rng.normal() << '\n';
  }
  const std::string file = scratch_file("baseline.csv", text.str());
  const std::string readings = scratch_file("base.csv", "measurement,value\nbase,20\n");
  CHECK(run_program("next_experiment",
                    {file, "--json", "--target", "t", "--skip", "sign", "--readings", readings})
            .json()["next"][0] == "gross");
  CHECK_THAT(
      run_program("next_experiment", {file, "--target", "sign", "--skip", "t", "--noise", "0.001"})
          .messages,
      mentions("--sample"));
  const auto sampled = run_program("next_experiment", {file, "--json", "--target", "sign", "--skip",
                                                       "t", "--noise", "0.001", "--sample"})
                           .json();
  CHECK(sampled["next"][0] == "weak");
}

TEST_CASE("choose_sensors learns numeric targets, and claims no certificate") {
  const std::string file = epidemic_file();
  const auto choice =
      run_program("choose_sensors", {file, "--json", "--count", "2", "--target", "beta", "gamma"})
          .json();
  REQUIRE(choice["sensors"].size() == 2);
  CHECK_THAT(choice["information"][0].get<double>(), WithinAbs(about_both_rates[5], 0.1));
  CHECK(choice["information"][1] > choice["information"][0]);
  CHECK(choice["upper_bound"].is_null());
  CHECK_THAT(run_program("choose_sensors", {file, "--gaussian", "--target", "beta"}).messages,
             mentions("cannot go with"));
}

}  // namespace infolith::test
