// Gaussian objectives whose sensors share a level far above their own variation.

#include "selection/problems.hpp"

namespace infolith::test {
namespace cancellation {

/// Half of log det(I + F F' / noise^2) on some rows. Givens rotations in long double fold each
/// column of F into a triangular factor, so that nothing is squared.
AnyObjective information_of(const Eigen::MatrixXd& factor, const Eigen::VectorXd& noise) {
  return [=](Subset items) {
    using Wide = std::vector<long double>;
    std::vector<Wide> triangle(items.size(), Wide(items.size()));
    for (std::size_t i = 0; i < items.size(); ++i) {
      triangle[i][i] = noise[items[i]];
    }
    for (Index k = 0; k < factor.cols(); ++k) {
      Wide column;
      for (const Index item : items) {
        column.push_back(factor(item, k));
      }
      for (std::size_t i = 0; i < items.size(); ++i) {
        const long double length = std::hypot(triangle[i][i], column[i]);
        const long double cosine = triangle[i][i] / length;
        const long double sine = column[i] / length;
        for (std::size_t j = i; j < items.size(); ++j) {
          const long double top = triangle[i][j];
          triangle[i][j] = cosine * top + sine * column[j];
          column[j] = cosine * column[j] - sine * top;
        }
      }
    }
    long double sum = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      sum += std::log(triangle[i][i] / noise[items[i]]);
    }
    return static_cast<double>(sum);
  };
}

/// Eight sensors. Whole entries keep F F' exact in doubles up to a level of about 1e7.
Eigen::MatrixXd shared_level(double level, Rng& rng) {
  Eigen::MatrixXd factor = (3 * detail::normal_matrix(8, 2 + rng.below(8), rng)).array().round();
  const bool alike = rng.below(2) == 0;
  const Index columns = 1 + rng.below(2);
  for (Index i = 0; i < factor.rows(); ++i) {
    const double share = alike ? 1 : static_cast<double>(rng.below(4));
    factor.row(i).head(columns).array() += std::round(level) * share;
  }
  return factor;
}

SelectionOptions any_limits(int trial) {
  const std::vector<SelectionOptions> kinds{{.count = 4},
                                            {.count = 2, .groups = {0, 1, 2, 3, 0, 1, 2, 3}},
                                            {.count = 5, .forced = {7, 2}, .swaps = true},
                                            {.costs = {1, 2, 3, 1, 2, 3, 1, 2}, .budget = 6},
                                            {.count = 8}};
  return detail::at(kinds, trial % 5);
}

TEST_CASE("sensors given by a factor keep their own variation beside a shared level") {
  Rng rng{31};
  for (int trial = 0; trial < 200; ++trial) {
    const double level = std::pow(10, 15 * rng.uniform());
    const double unit = std::exp2(static_cast<double>(rng.below(400) - 200));
    CAPTURE(trial, level);
    const Eigen::MatrixXd factor = unit * shared_level(level, rng);
    const Eigen::VectorXd noise = unit * detail::normal_vector(8, rng).array().exp();
    const AnyObjective truth = information_of(factor, noise);
    const SelectionOptions options = any_limits(trial);
    const Selection chosen =
        greedy_select(GaussianSensorInformation::from_factor(factor, noise), 8, options);
    CHECK(chosen.upper_bound.value_or(-1) >= optimum(truth, 8, options) - 1e-9);
    if (level < 1e11) {
      CHECK_THAT(chosen.value, WithinAbs(truth(chosen.items), 1e-9 + 1e-13 * level));
    }
    CHECK((chosen.guarantee || level > 1e6));
  }
}

TEST_CASE("a covariance whose digits cancel still gives a true bound") {
  Rng rng{32};
  for (int trial = 0; trial < 200; ++trial) {
    const double level = std::pow(10, 4 + 3.3 * rng.uniform());
    const double noise = std::pow(10, -3 * rng.uniform());
    CAPTURE(trial, level, noise);
    const Eigen::MatrixXd factor = shared_level(level, rng);
    const Eigen::MatrixXd covariance = factor.lazyProduct(factor.transpose());
    const SelectionOptions options = any_limits(trial);
    const AnyObjective truth = information_of(factor, Eigen::VectorXd::Constant(8, noise));
    const double best = optimum(truth, 8, options);
    const Selection chosen =
        greedy_select(GaussianSensorInformation(covariance, noise), 8, options);
    CHECK(chosen.upper_bound.value_or(-1) >= best - 1e-9);
    const double baseline = truth(options.forced);
    CHECK(truth(chosen.items) - baseline >= chosen.guarantee.value_or(0) * (best - baseline));
    CHECK(greedy_select(LogDeterminant(covariance), 8, options).upper_bound.value_or(-1) >=
          2 * optimum(information_of(factor, Eigen::VectorXd::Ones(8)), 8, options) - 1e-9);
  }
}

}  // namespace cancellation
}  // namespace infolith::test
