#include <algorithm>

#include "planning/models.hpp"
#include "support/quadrature.hpp"

namespace planning_tests {

/// Reads a parabola, whose three coefficients are the latent.
inline auto parabola(double noise) {
  return il::gaussian_likelihood(
      [](const VectorXd& x, double d) { return x[0] + x[1] * d + x[2] * d * d; }, noise);
}

inline double parabola_information(const Actions& places, double noise) {
  return il::test::linear_information(il::detail::mapped(places, [&](double d) -> Eigen::MatrixXd {
    return Eigen::RowVector3d(1, d, d * d) / noise;
  }));
}

inline il::Design<double> parabola_design(double noise, const il::DesignOptions& options) {
  il::Rng rng{1};
  auto design = il::best_design_in_box(normal_prior(VectorXd::Ones(3)), parabola(noise), -1.0, 1.0,
                                       rng, options);
  REQUIRE(std::ssize(design.actions) == options.count);
  CHECK(std::is_sorted(design.actions.begin(), design.actions.end()));
  CHECK(design.converged);
  CHECK_THAT(design.information,
             WithinAbs(parabola_information(design.actions, noise), 2 * options.tolerance));
  return design;
}

TEST_CASE("the design for a parabola is the classical one, at any amount of information") {
  for (const double noise : {0.3, 1e-4}) {
    CAPTURE(noise);
    const auto design = parabola_design(noise, {.count = 6});
    CHECK(parabola_information(design.actions, noise) >
          parabola_information({-1, -1, 0, 0, 1, 1}, noise) - 0.01);
    CHECK_FALSE(design.saturated);
  }
}

TEST_CASE("a design keeps its spacing, its fixed actions and its test") {
  constexpr double noise = 0.05;
  const auto allowed = [](double d) { return d < 0.05 || d > 0.35; };
  const Actions found =
      parabola_design(noise, {.count = 5, .min_spacing = 0.3, .fixed = {0.4}, .feasible = allowed})
          .actions;
  CHECK(std::count(found.begin(), found.end(), 0.4) == 1);
  CHECK(std::all_of(found.begin(), found.end(), allowed));
  for (std::size_t k = 1; k < found.size(); ++k) {
    CHECK(found[k] - found[k - 1] >= 0.3 - 1e-12);
  }
  double best = 0;  // by brute force over a grid of tenths
  for (int code = 0; code < 21 * 21 * 21 * 21; ++code) {
    std::vector<int> tenths{code % 21, code / 21 % 21, code / 441 % 21, code / 9261, 14};
    std::sort(tenths.begin(), tenths.end());
    const Actions places = il::detail::mapped(tenths, [](int k) { return (k - 10) / 10.0; });
    if (std::adjacent_find(tenths.begin(), tenths.end(), [](int a, int b) { return b - a < 3; }) ==
            tenths.end() &&
        std::all_of(places.begin(), places.end(), allowed)) {
      best = std::max(best, parabola_information(places, noise));
    }
  }
  CHECK(parabola_information(found, noise) > best - 0.02);
}

TEST_CASE("a design may fill its box, and may be of distinct whole numbers") {
  const Actions full = parabola_design(0.1, {.count = 5, .min_spacing = 0.5}).actions;
  for (std::size_t k = 0; k < full.size(); ++k) {
    CHECK_THAT(full[k], WithinAbs(-1 + 0.5 * static_cast<double>(k), 1e-9));
  }
  il::Rng rng{2};
  CHECK(il::best_design_in_box(bm::normal{}, sensor(4), 0.0, 9.5, rng,
                               {.count = 3, .repeats = false, .whole = {0}})
            .actions == Actions{7, 8, 9});
}

TEST_CASE("a design tells mirrored modes apart, which the Fisher information cannot see") {
  // The square has the steeper slope, but two readings of it leave the sign unknown.
  const Curve blend = [](double x, double d) { return d * 3 * x * x + (1 - d) * x; };
  il::Rng rng{3};
  const auto design = il::best_design_in_box(bm::normal{}, sensor(0.3, blend), 0.0, 1.0, rng,
                                             {.count = 2, .whole = {0}});
  CHECK(design.actions == Actions{0, 1});
}

TEST_CASE("an impossible design is refused with the cause") {
  il::Rng rng{4};
  const auto search = [&](const il::DesignOptions& options) {
    return il::best_design_in_box(bm::normal{}, sensor(1), 0.0, 1.0, rng, options);
  };
  CHECK_THROWS_WITH(search({.count = 6, .min_spacing = 0.25}), mentions("spacing is impossible"));
  CHECK_THROWS_WITH(search({.count = 3, .repeats = false, .whole = {0}}), mentions("room for 2"));
  CHECK_THROWS_WITH(search({.count = 1, .fixed = {0.1, 0.2}}), mentions("fixed"));
  CHECK_THROWS_WITH(search({.count = 0}), mentions("count"));
  CHECK_THROWS_WITH(search({.count = 1'000'000}), mentions("count"));
  CHECK_THROWS_WITH(search({.min_spacing = -1}), mentions("min_spacing"));
  CHECK_THROWS_WITH(search({.feasible = [](double) { return false; }}), mentions("feasible"));
  CHECK_THROWS_WITH(il::best_design_in_box(bm::normal{}, capacitor(), 0.0, 1.0, rng,
                                           {.count = 2, .min_spacing = 0.1}),
                    mentions("state"));
}

/// The precision is convex in each effort, so one of the sequences of 0 and 1 is the best.
inline double best_capacitor_information(int steps) {
  double best = 0;
  for (int code = 0; code < 1 << steps; ++code) {
    Actions efforts;
    for (int step = 0; step < steps; ++step) {
      efforts.push_back(code >> step & 1);
    }
    best = std::max(best, capacitor_information(efforts));
  }
  return best;
}

TEST_CASE("with a state, a design gives up early readings for better later ones") {
  il::Rng rng{5};
  const auto design =
      il::best_design_in_box(bm::normal{}, capacitor(), 0.0, 1.0, rng, {.count = 7});
  CHECK(capacitor_information(design.actions) > best_capacitor_information(7) - 0.01);
  CHECK_THAT(design.information, WithinAbs(capacitor_information(design.actions), 0.04));
}

TEST_CASE("looking ahead takes the best sequence, where the best next action never charges") {
  il::Rng rng{6};
  auto system = capacitor();
  Belief belief{bm::normal{}, rng, few(300)};
  CHECK(il::best_action_in_box(belief, system, 0.0, 1.0, rng).action == 0);
  il::LookAhead plan(belief, system, 0.0, 1.0, rng, {.count = 7});
  Actions taken;
  while (plan.remaining() > 0) {
    CHECK(std::ssize(plan.planned()) == plan.remaining());
    const double effort = taken.emplace_back(plan.next(belief, system, rng));
    const double reading = system.sample(0.4, effort, rng);
    belief.update(system, effort, reading, rng);
    system.advance(effort, reading);
  }
  CHECK(capacitor_information(taken) > best_capacitor_information(7) - 0.01);
  CHECK_THROWS_WITH(plan.next(belief, system, rng), mentions("all 7 steps"));
}

TEST_CASE("looking ahead without a state keeps the spacing from the actions taken") {
  il::Rng rng{7};
  Belief belief{bm::normal{}, rng, few(300)};
  il::LookAhead plan(belief, sensor(1), 0.0, 2.0, rng,
                     {.count = 4, .min_spacing = 0.5, .fixed = {0.25}});
  Actions taken;
  while (plan.remaining() > 0) {
    const double gain = taken.emplace_back(plan.next(belief, sensor(1), rng));
    belief.update(sensor(1), gain, 0.3 * gain, rng);
  }
  CHECK(taken.front() == 0.25);
  std::sort(taken.begin(), taken.end());
  for (std::size_t k = 1; k < taken.size(); ++k) {
    CHECK_THAT(taken[k], WithinAbs(0.5 + 0.5 * static_cast<double>(k), 0.02));
  }
}

TEST_CASE("a tight spacing finds room on a grid, on islands, and among the guesses") {
  il::Rng rng{8};
  const auto square = [&](const il::DesignOptions& options) {
    return std::ssize(il::best_design_in_box(normal_prior(pair(1, 1)), reader(1), pair(0, 0),
                                             pair(1, 1), rng, options)
                          .actions);
  };
  CHECK(square({.count = 9, .min_spacing = 0.48}) == 9);
  CHECK(square({.count = 5,
                .min_spacing = 0.7,
                .guesses = std::vector{pair(0, 0), pair(0, 1), pair(1, 0), pair(1, 1),
                                       pair(0.5, 0.5)}}) == 5);
  const auto ends = [](double a) { return a <= 1.05 || a >= 8.95; };
  CHECK(il::best_design_in_box(bm::normal{}, sensor(1), 0.0, 10.0, rng,
                               {.count = 4, .min_spacing = 1, .feasible = ends})
            .actions.size() == 4);
}

}  // namespace planning_tests
