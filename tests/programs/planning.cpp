#include <cmath>

#include "programs/process.hpp"

namespace planning_program_tests {

using infolith::test::mentions;
using infolith::test::ProgramRun;
using infolith::test::run_program;
using infolith::test::scratch_file;
using infolith::test::WithinAbs;
using Words = std::vector<std::string>;

/// At a noise of 0.1, `all` tells the four scenarios apart, and `half` and `parity` give a bit
/// each.
ProgramRun advise(const std::string& readings, Words flags = {}) {
  const std::string scenarios =
      "kind,flat,half,parity,all,w\na,1,0,0,0,1\na,1,0,9,3,1\nb,1,9,0,6,1\nb,1,9,9,9,5\n";
  flags.insert(flags.begin(), {scratch_file("scenarios.csv", scenarios), "--noise", "0.1", "--json",
                               "--readings", scratch_file("readings.csv", readings)});
  if (std::find(flags.begin(), flags.end(), "--weights") == flags.end()) {
    flags.insert(std::find(flags.begin(), flags.end(), "--for"), {"--skip", "w"});
  }
  return run_program("next_experiment", flags);
}

TEST_CASE("next_experiment ranks measurements by their information") {
  const auto first = advise("measurement,value\n").json();
  CHECK(first["next"] == Words{"all"});
  CHECK_THAT(first["information"].get<double>(), WithinAbs(std::log(4), 1e-3));
  const auto aimed = advise("measurement,value\n", {"--target", "kind", "--weights", "w"}).json();
  CHECK(aimed["next"] == Words{"half"});
  CHECK_THAT(aimed["information"].get<double>(), WithinAbs(0.562335, 1e-3));
  CHECK_THAT(aimed["target"]["probabilities"][1].get<double>(), WithinAbs(0.75, 1e-12));
  const auto pair = advise("measurement,value\n", {"--count", "2", "--skip", "all"}).json();
  CHECK(pair["next"] == Words{"half", "parity"});
  CHECK_THAT(pair["information"].get<double>(), WithinAbs(std::log(4), 1e-3));
  CHECK_THAT(run_program("next_experiment", {}).output, mentions("Measure next: hour"));
}

TEST_CASE("next_experiment reads the readings in any of their forms") {
  const std::string readings =
      GENERATE("measurement,value\nhalf,9.1\n", "Sensor;Reading\r\n HALF ;9,1\r\n",
               "flat,half,parity\n,9.1,\n", "result,what\n9.1,half\n",
               "date,value,noise,measurement\nMonday,5,0.3,half\n");
  CAPTURE(readings);
  const auto advice = advise(readings).json();
  CHECK(advice["next"] == Words{"parity"});
  CHECK(advice["readings"] == 1);
  CHECK_THAT(advice["probabilities"][3].get<double>(), WithinAbs(0.5, 1e-9));
}

TEST_CASE("the advice about a readings file works when followed") {
  const auto [readings, flags] = GENERATE(table<std::string, Words>(
      {{"measurement value\nhalf 9.1\n", {"--separator", "space"}},
       {"measurement;value\nhalf;9,100\n", {"--decimal", "comma"}},
       {"measurement,value,note\nhalf,9.1,5 \xb5l\n", {"--encoding", "windows-1252"}},
       {"measurement,value\nhalf,9.1\nall,pending\n", {"--skip-lines", "3"}},
       {"day,half,all\n1,9.1,\n", {"--skip", "day"}}}));
  CAPTURE(readings);
  const std::string path = scratch_file("readings.csv");
  CHECK_THAT(advise(readings).messages, mentions(flags[0]) && mentions("--for " + path));
  CHECK(advise(readings, {"--for", path, flags[0], flags[1]}).json()["next"] == Words{"parity"});
}

TEST_CASE("next_experiment tells of numbers that it does not use") {
  CHECK_THAT(advise("measurement,value,sd\nhalf,9.1,2\n").messages, mentions("'sd' are not used"));
  CHECK_THAT(advise("measurement,noise\nhalf,9\n").messages, mentions("needs the columns"));
  CHECK_THAT(advise("measurement,value\nw,1\n").messages, mentions("was skipped"));
  CHECK_THAT(advise("half\n9\n", {"--for", "other.csv"}).messages, mentions("'other.csv'"));
  CHECK_THAT(advise("half\n9\n", {"--for"}).messages, mentions("--for takes"));
}

TEST_CASE("next_experiment names what is wrong") {
  CHECK_THAT(advise("measurement,value\nhalv,1\n").messages, mentions("did you mean 'half'"));
  CHECK_THAT(advise("measurement,value\nhalf,\nall,3\n").messages, mentions("missing"));
  CHECK_THAT(advise("measurement,value,noise\nhalf,1,0\n").messages, mentions("must be positive"));
  CHECK_THAT(advise("measurement,value\nhalf,1e300\n").messages, mentions("check the units"));
  CHECK_THAT(advise("measurement,value\nhalf,50\n").messages,
             mentions("line 2, column 'value': no"));
  CHECK_THAT(advise("half\n9\n", {"--once", "--count", "4"}).messages, mentions("only 3"));
}

TEST_CASE("the paper's experiments run, and planning helps") {
  const auto run = [](const std::string& name, const std::string& trials,
                      const std::string& steps) {
    return run_program(name, {"--json", "--trials", trials, "--steps", steps}).json();
  };
  const auto last = [](const nlohmann::json& curves) {
    return curves["mean"].back().get<double>();
  };
  const auto tree = run("gaussian_mrf", "2", "25");
  CHECK(last(tree["infolith"]) > 0.97 * last(tree["exact"]));
  CHECK(last(tree["random"]) < last(tree["infolith"]));
  CHECK(last(run("gene_network", "2", "2")["roc_area"]["infolith"]) > 0.5);
  const auto memory = run("memory_retention", "2", "20");
  CHECK(memory["power"].size() == 4);
  CHECK(memory["exponential"]["paper"]["median"].size() == 20);
}

}  // namespace planning_program_tests
