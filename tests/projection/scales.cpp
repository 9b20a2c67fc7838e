// Moment projections whose points, variables or constraints differ by many orders of magnitude.

#include "projection/distributions.hpp"

namespace infolith::test {
namespace scales {

/// A power of 10 whose exponent is uniform within `decades` of 0.
double any_unit(double decades, Rng& rng) {
  return std::pow(10, decades * (2 * rng.uniform() - 1));
}

VectorXd any_units(Index count, double decades, Rng& rng) {
  return detail::filled_vector(count, [&](Index) { return any_unit(decades, rng); });
}

MatrixXd scaled(const VectorXd& left, const MatrixXd& matrix, const VectorXd& right) {
  return detail::filled_matrix(matrix.rows(), matrix.cols(),
                               [&](Index i, Index j) { return left[i] * matrix(i, j) * right[j]; });
}

auto match(const MatrixXd& rows, const VectorXd& target, const MomentOptions& options = {}) {
  const ProbabilityTable p({rows.rows()}, VectorXd::Ones(rows.rows()));
  return match_moments(
      p, [&](const Cell& x) -> VectorXd { return rows.row(x[0]); }, target, options);
}

/// How far the weights' moment misses its target, in long double, beyond their own rounding.
double miss(const MatrixXd& rows, const VectorXd& weights, const VectorXd& target, Index k) {
  long double sum = 0;
  long double size = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    const long double term = weights[i] * (static_cast<long double>(rows(i, k)) - target[k]);
    sum += term;
    size += std::abs(term);
  }
  return static_cast<double>(std::abs(sum) - 1e-13 * size);
}

/// Ordinary points in the first rows, then far ones: opposite pairs, or each in its own direction.
MatrixXd with_far_points(Index ordinary, Index size, Rng& rng) {
  MatrixXd rows = detail::normal_matrix(ordinary + 1 + rng.below(3 * ordinary), size, rng);
  const double far = 1e7 * any_unit(5, rng);
  const Index kind = rng.below(3);
  for (Index i = ordinary; i < rows.rows(); ++i) {
    for (Index k = 0; k < size; ++k) {
      rows(i, k) = kind == 0 && i > ordinary ? -rows(i - 1, k)
                   : kind == 1               ? rows(i, k) * far * any_unit(2, rng)
                                             : rows(i, k) * far;
    }
  }
  return rows;
}

TEST_CASE("far points on both sides, however many, do not loosen the tolerance") {
  const double far = GENERATE(1e3, 1e5, 1e8, 1e12);
  const int pairs = GENERATE(1, 3, 20);
  const double radius = GENERATE(0.0, 0.01);
  CAPTURE(far, pairs, radius);
  MatrixXd rows(4 + 2 * pairs, 2);
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto place = static_cast<double>(i);
    rows(i, 0) = i < 4 ? place : (i % 2 == 0 ? far : -far) * place / 4;
    rows(i, 1) = rows(i, 0) * rows(i, 0);
  }
  for (const double square : {-1.0, 0.9}) {
    CHECK(match(rows, VectorXd{{1, square}}, {.radius = radius}).status ==
          MomentStatus::infeasible);
  }
  for (const double square : {1.0, 1.5, 4.0, 1e3}) {
    CAPTURE(square);
    const VectorXd target{{1, square}};
    const auto result = match(rows, target, {.radius = radius});
    REQUIRE(result.status == MomentStatus::solved);
    CHECK(miss(rows, result.distribution->weights(), target, 0) < radius + 1e-8);
    CHECK(miss(rows, result.distribution->weights(), target, 1) < radius + 1e-8 * square);
  }
}

TEST_CASE("moments are met among far points, in any units") {
  Rng rng{21};
  for (int trial = 0; trial < 500; ++trial) {
    CAPTURE(trial);
    const Index size = 1 + rng.below(4);
    const Index ordinary = size + 1 + rng.below(6);
    const MatrixXd plain = with_far_points(ordinary, size, rng);
    const VectorXd units = any_units(size, trial % 2 == 0 ? 30 : 1, rng);
    const MatrixXd rows = scaled(VectorXd::Ones(plain.rows()), plain, units);
    VectorXd rival = random_weights(ordinary, rng);
    rival /= rival.sum();
    const VectorXd target = rows.topRows(ordinary).transpose() * rival;
    const MomentOptions options{.radius = trial % 4 < 2 ? 0 : 0.1 * units.minCoeff(),
                                .norm = static_cast<Norm>(trial % 3)};

    const auto result = match(rows, target, options);
    REQUIRE(result.status == MomentStatus::solved);
    for (Index k = 0; k < size; ++k) {
      CHECK(miss(rows, result.distribution->weights(), target, k) <=
            options.radius + 1e-7 * units[k]);
    }
    const auto count = static_cast<double>(rows.rows());
    CHECK(result.cost <= rival.dot(VectorXd((count * rival).array().log())) + 1e-7);
  }
}

TEST_CASE("far points along a plane do not hide that the target lies beyond it") {
  Rng rng{22};
  for (int trial = 0; trial < 500; ++trial) {
    CAPTURE(trial);
    const Index size = 2 + rng.below(3);
    MatrixXd plain = with_far_points(6, size, rng);
    // The last statistic is at least the sum of the others, and equals it at some points.
    for (Index i = 0; i < plain.rows(); ++i) {
      const double above = i % 3 == 0 ? 0 : std::abs(plain(i, size - 1));
      plain(i, size - 1) = plain.row(i).head(size - 1).sum() + above;
    }
    VectorXd target = plain.row(0);
    target[size - 1] -= 1 + 1e-12 * plain.cwiseAbs().maxCoeff();
    const VectorXd units = any_units(size, trial % 2 == 0 ? 30 : 1, rng);
    const auto result =
        match(scaled(VectorXd::Ones(plain.rows()), plain, units), target.cwiseProduct(units),
              {.radius = trial % 4 < 2 ? 0 : 0.1 * units.minCoeff(),
               .norm = static_cast<Norm>(trial % 3)});
    CHECK(result.status == MomentStatus::infeasible);
  }
}

TEST_CASE("a wide coordinate does not make two constraints look alike") {
  const double variance = GENERATE(1e8, 1e14, 1e20, 1e60, 1e200);
  CAPTURE(variance);
  const MatrixXd rows{{1, 0}, {1, 1}};
  for (const Gaussian& p : all_forms(VectorXd::Zero(2), MatrixXd{{variance, 0}, {0, 1}})) {
    const auto exact = match_mean(p, rows, {0, 1});
    CHECK(distance(exact.distribution.value().mean(), VectorXd{{0, 1}}) < 1e-9);
    CHECK_THAT(exact.cost, WithinAbs(0.5, 1e-9));
    const auto loose = match_mean(p, rows, {0, 1}, {.radius = 0.1, .norm = Norm::max});
    CHECK_THAT(loose.cost, WithinAbs(0.5 * 0.8 * 0.8, 1e-8));
    const MatrixXd twice{{1, 0}, {1, 0}};
    CHECK(match_mean(p, twice, {0.0, 1e-3}).status == MomentStatus::infeasible);
    CHECK(match_mean(p, twice, {0, 1}, {.radius = 0.7}).status == MomentStatus::infeasible);
    CHECK(match_mean(p, twice, {0, 1}, {.radius = 0.71}).status == MomentStatus::solved);
  }
}

TEST_CASE("a Gaussian's projections do not depend on the units of variables or constraints") {
  Rng rng{23};
  for (int trial = 0; trial < 500; ++trial) {
    CAPTURE(trial);
    const Index size = 3 + rng.below(5);
    const Index count = 2 + rng.below(size - 2);
    const VectorXd mean = detail::normal_vector(size, rng);
    const MatrixXd covariance = random_definite(size, rng);
    MatrixXd rows = detail::normal_matrix(count + 1, size, rng);
    rows.row(count) = rows.row(0) - 3 * rows.row(1);
    VectorXd target = rows * detail::normal_vector(size, rng);
    const VectorXd units = any_units(size, 30, rng);
    const VectorXd row_units = any_units(count + 1, 30, rng);
    const MatrixXd converted = scaled(row_units, rows, units.cwiseInverse());
    const Gaussian plain = Gaussian::from_covariance(mean, covariance);
    const Gaussian p =
        trial % 2 == 0
            ? Gaussian::from_covariance(mean.cwiseProduct(units), scaled(units, covariance, units))
            : Gaussian::from_precision(
                  mean.cwiseProduct(units),
                  scaled(units.cwiseInverse(), covariance.inverse(), units.cwiseInverse()));

    const MatrixXd top = rows.topRows(count);
    const MatrixXd across = covariance.lazyProduct(top.transpose());
    const MatrixXd spread = top.lazyProduct(across);
    const VectorXd gap = target.head(count) - top * mean;
    const double cost = 0.5 * gap.dot(MatrixXd(spread.inverse()) * gap);
    CHECK_THAT(match_mean(p, converted, target.cwiseProduct(row_units)).cost,
               WithinRel(cost, 1e-7));
    target[count] += 1e-5;
    CHECK(match_mean(p, converted, target.cwiseProduct(row_units)).status ==
          MomentStatus::infeasible);
    REQUIRE_THAT(condition(p, {1}, {0.0}).cost,
                 WithinAbs(condition(plain, {1}, {0.0}).cost + std::log(units[1]), 1e-8));
  }
}

TEST_CASE("independent constraints are met whatever the variances are") {
  Rng rng{24};
  for (int trial = 0; trial < 500; ++trial) {
    CAPTURE(trial);
    const Index size = 2 + rng.below(5);
    const VectorXd deviations = any_units(size, 20, rng);
    const MatrixXd correlated = random_definite(size, rng);
    const Gaussian p =
        Gaussian::from_covariance(VectorXd::Zero(size), scaled(deviations, correlated, deviations));
    MatrixXd rows = detail::normal_matrix(size, size, rng);
    for (Index k = 0; k < rows.size(); ++k) {
      rows(k) = k % (size + 1) != 0 && rng.below(3) == 0 ? 0 : rows(k);
    }
    // As many constraints as coordinates leave one mean, which here is not far off.
    const VectorXd point = detail::normal_vector(size, rng) * deviations.minCoeff();
    const auto result = match_mean(p, rows, rows * point);
    REQUIRE(result.status == MomentStatus::solved);
    CHECK(distance(result.distribution->mean(), point) < 1e-7 * deviations.minCoeff());
    const VectorXd standard = point.cwiseQuotient(deviations);
    CHECK_THAT(result.cost,
               WithinRel(0.5 * standard.dot(MatrixXd(correlated.inverse()) * standard), 1e-6));

    MatrixXd redundant(size + 1, size);
    redundant << rows, 0.3 * rows.row(0) + 0.1 * rows.row(1);
    const double radius = 0.1 * deviations.minCoeff();
    const auto loose = match_mean(p, redundant, redundant * point,
                                  {.radius = radius, .norm = static_cast<Norm>(trial % 3)});
    if (loose.status == MomentStatus::not_converged && deviations.maxCoeff() > 1e16 * radius) {
      continue;
    }
    REQUIRE(loose.status == MomentStatus::solved);
    CHECK(distance(redundant * loose.distribution->mean(), redundant * point) <
          radius * (1 + 1e-6));
    CHECK(loose.cost <= result.cost + 1e-9);
  }
}

}  // namespace scales
}  // namespace infolith::test
