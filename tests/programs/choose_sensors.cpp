#include <cmath>

#include "programs/process.hpp"

namespace choose_sensors_tests {

using namespace infolith::test;
using Names = std::vector<std::string>;

/// The information in a fair choice of +-`signal` under unit noise, by quadrature.
double binary_information(double signal) {
  double loss = 0;
  for (int step = -800; step <= 800; ++step) {
    const double z = 0.01 * step;
    loss += 0.01 * std::exp(-z * z / 2) / std::sqrt(2 * M_PI) *
            std::log1p(std::exp(-2 * signal * (signal + z)));
  }
  return std::log(2) - loss;
}

/// Independent sensors a to d, whose informations add up, and a weaker copy of a.
ProgramRun choose(Names arguments) {
  std::string text = "d,c,b,a,copy\n";
  for (int row = 0; row < 16; ++row) {
    const auto reading = [&](int bit, double signal) {
      return std::to_string(((row >> bit) & 1) == 1 ? signal : -signal);
    };
    text += reading(0, 0.5) + "," + reading(1, 1) + "," + reading(2, 1.5) + "," + reading(3, 2) +
            "," + reading(3, 1.8) + "\n";
  }
  arguments.insert(arguments.begin(), {scratch_file("bits.csv", text), "--noise", "1"});
  return run_program("choose_sensors", arguments);
}

TEST_CASE("choose_sensors skips a redundant sensor, and its totals and certificate are true") {
  const auto result = choose({"--count", "3", "--json"}).json();
  CHECK(result["sensors"] == Names{"a", "b", "c"});
  double best = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    best += binary_information(2 - 0.5 * static_cast<double>(k));
    CHECK_THAT(result["information"][k].get<double>(), WithinAbs(best, 0.005));
  }
  CHECK(result["upper_bound"] >= best);
  CHECK(result["certified_share"] > 0.8);
  CHECK(result["certified_share"] < 1);
}

TEST_CASE("choose_sensors takes costs, sensors in place and each sensor's noise") {
  const Names expected{"b", "d"};
  const auto typed = choose({"--placed", "a", "--budget", "3", "--cost", "a=9", "b=2", "c=3",
                             "--sensor-noise", "d=0.5", "--json"})
                         .json();
  CHECK(typed["sensors"].get<Names>() == expected);
  CHECK(typed["cost"] == 3);
  CHECK_THAT(
      typed["information"][1].get<double>(),
      WithinAbs(binary_information(2) + binary_information(1.5) + binary_information(1), 0.005));
  const std::string list = scratch_file("list.csv", "Sensor;Cost;Noise\nb;2;\nC;3;\nd;1;0,5\n");
  CHECK(choose({"--placed", "a", "--budget", "3", "--sensors", list, "--json"}).json() == typed);
}

TEST_CASE("choose_sensors warns of saturation, which a Gaussian fit does not have") {
  const Names sharp{"--sensor-noise", "a=0.01", "b=0.01", "c=0.01", "d=0.01", "--count", "4"};
  CHECK_THAT(choose(sharp).messages, mentions("nears its ceiling of 2.77"));
  Names fitted = sharp;
  fitted.insert(fitted.end(), {"--gaussian", "--json"});
  double total = 0;
  for (const double signal : {200, 150, 100, 50}) {
    total += 0.5 * std::log1p(signal * signal * 16 / 15);
  }
  CHECK_THAT(choose(fitted).json()["information"][3].get<double>(), WithinAbs(total, 1e-9));
}

TEST_CASE("choose_sensors names what is wrong with its arguments") {
  CHECK_THAT(choose({"--placed", "cpy"}).messages, mentions("did you mean 'copy'"));
  CHECK_THAT(choose({"--cost", "a"}).messages, mentions("NAME=NUMBER"));
  CHECK_THAT(choose({"--sensor-noise", "a=0"}).messages, mentions("must be positive"));
  CHECK_THAT(run_program("choose_sensors", {scratch_file("two.csv", "a\n1\n2\n")}).messages,
             mentions("--noise"));
}

TEST_CASE("the first ozone sensor is the reference's") {
  if (const auto path = shared_path("data/ozone2.csv")) {
    const auto result = run_program("choose_sensors", {*path, "--skip", "date", "--noise", "10",
                                                       "--count", "2", "--json"})
                            .json();
    CHECK(result["sensors"][0] == "s551010017");
    CHECK_THAT(result["information"][0].get<double>(), WithinAbs(0.93453, 0.001));
    CHECK_THAT(run_program("choose_sensors", {*path, "--noise", "10", "--gaussian"}).messages,
               mentions("'date' only rises or only falls"));
  }
}

}  // namespace choose_sensors_tests
