// mutual_information takes every target that the planning calls do.

#include <array>
#include <string>

#include <infolith/information.hpp>

#include "planning/models.hpp"

namespace planning_tests {

void check_covers(const il::MutualInformation& found, double truth) {
  CAPTURE(found.value, found.lower, found.upper, truth);
  CHECK((found.lower <= truth && truth <= found.upper));
}

TEST_CASE("a real-valued target on particles has an interval about the prior") {
  il::Rng rng{1};
  const VectorBelief belief{normal_prior(pair(1, 0.5)), rng};
  const auto first = il::with_target(belief, [](const VectorXd& x) { return x[0]; });
  const il::MutualInformationOptions options{.tolerance = 0.2, .confidence = 0.999};
  const auto found = il::mutual_information(first, projector(0.2), pair(1, 1), rng, options);
  check_covers(found, 0.746258287);
  CHECK(found.converged);
  check_covers(il::mutual_information(first, projector(0.2), pair(0, 1), rng, options), 0);
  // The outcome resolves the cells, so they lose much, and the result must not hide that.
  const auto sharp = il::mutual_information(first, projector(0.005), pair(1, 0), rng, options);
  check_covers(sharp, normal_information(200));
  CHECK(!sharp.converged);
}

TEST_CASE("a target may be text, or a list of any length") {
  il::Rng rng{2};
  const il::MutualInformationOptions options{.tolerance = 0.1, .confidence = 0.999};
  const auto side = il::with_target(bm::uniform{},
                                    [](double x) { return std::string(x < 0.5 ? "low" : "high"); });
  const double truth = std::log(2) - binary_entropy(0.25);
  check_covers(il::mutual_information(side, coin(), 1.0, rng, options), truth);
  const auto bits = il::with_target(bm::uniform{}, [](double x) {
    return std::array<int, 5>{0, 0, 0, 0, x < 0.5 ? 0 : 1};
  });
  const auto found = il::mutual_information(bits, coin(), 1.0, rng, options);
  check_covers(found, truth);
  CHECK(found.converged);
}

}  // namespace planning_tests
