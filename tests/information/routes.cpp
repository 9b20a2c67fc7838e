#include <atomic>
#include <numeric>

#include <boost/math/distributions/bernoulli.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/quadrature/trapezoidal.hpp>

#include "support/problems.hpp"
#include "support/shared_data.hpp"
#include "support/statistics.hpp"

namespace infolith::test {
namespace {

const AnyPrior bell(boost::math::normal(0, 1));

/// Checks at a confidence so high that a miss is a fault, not bad luck.
template <class P, class L, class Action>
MutualInformation check_route(const P& prior, const L& likelihood, const Action& action,
                              double truth, Route route,
                              MutualInformationOptions options = {.tolerance = 0.05}) {
  Rng rng{1};
  options.confidence = 0.999;
  const MutualInformation result = mutual_information(prior, likelihood, action, rng, options);
  CAPTURE(to_string(result.route), result.value, result.lower, result.upper, truth);
  CHECK(result.route == route);
  CHECK(result.converged);
  CHECK((result.lower <= truth && truth <= result.upper));
  return result;
}

/// Of two equally likely predictions that lie `distance` noise deviations apart, by quadrature.
double two_point_information(double distance) {
  const auto integrand = [&](double z) {
    return std::exp(-0.5 * (z * z + detail::log_two_pi)) *
           log_add_exp(0, distance * (z - distance / 2));
  };
  return std::log(2) - boost::math::quadrature::trapezoidal(integrand, -12.0, 12.0, 1e-12);
}

struct ListedCoin {
  [[nodiscard]] bool sample(bool x, double slip, Rng& rng) const {
    return x != (rng.uniform() < slip);
  }
  [[nodiscard]] double log_density(bool y, bool x, double slip) const {
    return std::log(x == y ? 1 - slip : slip);
  }
  [[nodiscard]] std::array<bool, 2> outcomes(double /*slip*/) const { return {false, true}; }
};

/// Counts its calls, and has every optional member of a model.
struct Vectorised {
  static inline std::atomic<Index> batches;
  static inline std::atomic<Index> jacobians;

  [[nodiscard]] double operator()(double x, double gain) const { return gain * x; }
  [[nodiscard]] Eigen::VectorXd predict_batch(std::span<const double> x, double gain) const {
    ++batches;
    return gain * Eigen::VectorXd::Map(x.data(), std::ssize(x));
  }
  [[nodiscard]] double jacobian(double /*x*/, double gain) const {
    ++jacobians;
    return gain;
  }
};

/// y = x + N(0, action^2), with the derivatives of its log density.
struct Differentiable {
  [[nodiscard]] double sample(double x, double sd, Rng& rng) const { return x + sd * rng.normal(); }
  [[nodiscard]] double log_density(double y, double x, double sd) const {
    return -0.5 * std::pow((y - x) / sd, 2);
  }
  [[nodiscard]] double log_density_gradient(double y, double x, double sd) const {
    return (y - x) / (sd * sd);
  }
  [[nodiscard]] double log_density_hessian(double /*y*/, double /*x*/, double sd) const {
    return -1 / (sd * sd);
  }
};

}  // namespace

TEST_CASE("the closed form is exact and says so") {
  const auto map = [](double) { return Eigen::MatrixXd{{1, 2}, {2, 3}, {3, 4}}; };
  const Covariance noise{0.05 * Eigen::Matrix3d{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}};
  const MultivariateNormal prior(Eigen::Vector2d(0, 0), Eigen::Matrix2d{{2, -1}, {-1, 2}});
  Rng rng{1};
  const auto result =
      mutual_information(prior, gaussian_likelihood(linear_model(map), noise), 0.0, rng);
  CHECK_THAT(result.value, WithinAbs(4.457380, 1e-6));
  CHECK((result.route == Route::closed_form && result.guaranteed && result.converged));
}

TEST_CASE("each route can be asked for by name, with or without Sobol points") {
  const Route route = GENERATE(Route::grid, Route::nested, Route::multilevel, Route::laplace);
  const bool sobol = GENERATE(true, false);
  const auto result =
      check_route(bell, gaussian_likelihood(scaled, 0.5), 1.0, normal_information(1, 0.5), route,
                  {.tolerance = 0.03, .route = route, .sobol = sobol});
  CHECK(result.sobol == sobol);
}

TEST_CASE("a route that does not suit the model is refused") {
  Rng rng{2};
  CHECK_THROWS_WITH(mutual_information(bell, gaussian_likelihood(scaled, 1), 1.0, rng,
                                       {.route = Route::outcome_sum}),
                    mentions("route outcome_sum does not suit"));
  CHECK_THROWS_WITH(
      mutual_information(bell, gaussian_likelihood(scaled, 1), 1.0, rng, {.tolerance = 0}),
      mentions("tolerance must be positive"));
}

TEST_CASE("the grid's bracket holds wherever two points fall among its cells") {
  const double tolerance = GENERATE(0.05, 1e-3, 1e-6);
  for (int step = 0; step < 25; ++step) {
    const double distance = 0.01 + 0.29 * step;
    const Ensemble<double> pair({0, distance});
    check_route(pair, gaussian_likelihood(scaled, 1), 1.0, two_point_information(distance),
                Route::grid, {.tolerance = tolerance});
  }
}

TEST_CASE("the grid serves two correlated outputs") {
  const Covariance noise{Eigen::Matrix2d{{0.25, 0.1}, {0.1, 0.25}}};
  check_route(standard_normal(2), gaussian_likelihood(scaled_vector, noise), 1.0,
              normal_information(1, std::sqrt(0.35)) + normal_information(1, std::sqrt(0.15)),
              Route::grid);
}

TEST_CASE("precomputed predictions are summed exactly, with or without a target") {
  const Scenarios scenarios(
      Eigen::MatrixXd{{0, 0, 0, 0}, {1, 2, 2, 0}, {0, 0, 0, 99}, {1, 2, 2, 99}});
  const auto sensors = gaussian_likelihood(scenarios.model(), 2);
  const std::vector<Index> all{0, 1, 2, 3};
  const double shift = two_point_information(1.5);
  check_route(scenarios, sensors, all, shift + std::log(2), Route::finite_sum, {.tolerance = 0.02});
  check_route(with_target(scenarios, [](Index row) { return row % 2; }), sensors, all, shift,
              Route::finite_sum, {.tolerance = 0.02});
}

TEST_CASE("each ozone station's information matches the reference") {
  auto table = shared_table("data/ozone2.csv");
  const auto reference = shared_table("reference/ozone_information.csv");
  if (table && reference) {
    const Scenarios days(table->numbers());
    Rng rng{3};
    for (const auto& row : reference->rows) {
      const std::vector<Index> station{table->column(row[0])};
      const auto result = mutual_information(days, gaussian_likelihood(days.model(), 10), station,
                                             rng, {.tolerance = 1e-5});
      CHECK_THAT(result.value, WithinAbs(std::stod(row[1]), 2e-5));
    }
  }
}

TEST_CASE("a discrete Boost.Math prior and a listed outcome are summed") {
  const double rare = detail::entropy_term(0.002) + detail::entropy_term(0.998);
  CHECK(check_route(boost::math::bernoulli(0.002), bernoulli_likelihood(scaled), 1.0, rare,
                    Route::outcome_sum)
            .guaranteed);
  const double channel = std::log(2) - detail::entropy_term(0.1) - detail::entropy_term(0.9);
  check_route([](Rng& rng) { return rng.uniform() < 0.5; }, ListedCoin{}, 0.1, channel,
              Route::outcome_sum);
}

TEST_CASE("a finite prior's exact sum respects the budget, the callback and its own exactness") {
  const Ensemble<double> coins({0.2, 0.9});
  const auto coin = bernoulli_likelihood(scaled);
  Rng rng{6};
  const auto starved =
      mutual_information(coins, coin, 1.0, rng, {.max_pairs = 3, .route = Route::outcome_sum});
  CHECK((!starved.converged && starved.pairs == 0));
  CHECK_THAT(starved.upper, WithinAbs(std::log(2), 1e-9));
  CHECK(mutual_information(coins, coin, 1.0, rng, {.tolerance = 1e-14}).pairs == 4);
  const auto cancel_sum = [](const Progress& progress) { return progress.stage != "outcome_sum"; };
  CHECK_THROWS_AS(mutual_information(coins, coin, 1.0, rng, {.progress = cancel_sum}), Cancelled);
}

TEST_CASE("outcomes that lie far apart are summed without the gaps between them") {
  // The rates differ by hundreds of standard deviations, so the count names the point.
  const Ensemble<double> rates({1e3, 3e4, 1e5, 2e5}, {0.1, 0.2, 0.3, 0.4});
  const Eigen::ArrayXd weights = rates.weights();
  Rng rng{7};
  const auto result = mutual_information(rates, poisson_likelihood(scaled), 1.0, rng);
  CHECK(result.route == Route::outcome_sum);
  CHECK_THAT(result.value, WithinAbs(detail::entropy(weights), 1e-9));
}

TEST_CASE("noise in proportion to a prediction that spans many decades loses no digits") {
  const ScalarModel decay = [](double rate, double time) { return std::exp(-rate * time); };
  const auto tenth = [](double mean) { return 0.1 * mean; };
  Rng rng{8};
  const auto result = mutual_information(AnyPrior(boost::math::lognormal(0, 0.5)),
                                         gaussian_likelihood(decay, tenth), 20.0, rng,
                                         {.tolerance = 0.1, .confidence = 0.999});
  CHECK((result.converged && result.lower < 4.6 && 4.6 < result.upper));
}

TEST_CASE("targets work from a conditional sampler and from classes of samples") {
  const auto given_first = [](double first, Rng& rng) -> Eigen::VectorXd {
    return Eigen::Vector2d(first, rng.normal());
  };
  check_route(with_target(standard_normal(2), first_of, given_first),
              gaussian_likelihood(sum_of_two, 0.2), 0.5, 0.746258, Route::nested,
              {.tolerance = 0.08});
  // Classes at 0 and 1.5, each blurred by N(0, 0.6^2), under noise of 0.8.
  const auto classes = [](Rng& rng) -> Eigen::VectorXd {
    return Eigen::Vector2d(1.5 * static_cast<double>(rng.below(2)), rng.normal());
  };
  check_route(with_target(classes, [](const Eigen::VectorXd& x) { return x[0] > 0; }),
              gaussian_likelihood(sum_of_two, 0.8), 0.6, two_point_information(1.5), Route::nested);
}

TEST_CASE("a user's proposal closes the bracket, and a wrong one cannot misplace it") {
  const auto near = [](double y, double offset) {
    return boost::math::normal(y + offset - 1, 0.0012);
  };
  const auto sensor = with_proposal(gaussian_likelihood(
                                        +[](double x, double) { return x; }, 0.001),
                                    near);
  check_route(bell, sensor, 1.0, normal_information(1, 0.001), Route::proposal,
              {.tolerance = 0.05, .route = Route::proposal});
  Rng rng{4};
  const auto misled = mutual_information(bell, sensor, 1.5, rng,
                                         {.max_evaluations = 50'000, .route = Route::proposal});
  CHECK_FALSE(misled.converged);
  CHECK((misled.lower < 6.9 && 6.91 < misled.upper));
}

TEST_CASE("a model's batches and derivatives are used") {
  check_route(bell, gaussian_likelihood(Vectorised{}, 0.01), 2.0, normal_information(1, 0.005),
              Route::laplace, {.tolerance = 0.1, .route = Route::laplace});
  CHECK(Vectorised::batches > 0);
  CHECK(Vectorised::jacobians > 0);
  check_route(bell, Differentiable{}, 1e-3, normal_information(1, 1e-3), Route::laplace);
}

TEST_CASE("a prior whose density is not normalised never misleads the Laplace route") {
  AnyPrior careless = bell;
  careless.log_density = [](double x) { return -0.5 * x * x; };
  check_route(careless, Differentiable{}, 1e-3, normal_information(1, 1e-3), Route::laplace);
}

}  // namespace infolith::test
