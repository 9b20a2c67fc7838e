#include <array>
#include <vector>

#include <infolith/robust.hpp>

#include "support/statistics.hpp"

namespace infolith::test {
namespace {

/// Catoni's sum in long double, whose range holds the square of any product of doubles.
long double exact_sum(const Eigen::ArrayXd& values, long double centre, double alpha) {
  long double sum = 0;
  for (const double value : values) {
    const long double t = alpha * (value - centre);
    sum += std::copysign(std::log1p(std::abs(t) + t * t / 2), t);
  }
  return sum;
}

void check_root(const Eigen::ArrayXd& values, double alpha) {
  const double root = catoni_root(values, alpha);
  const double margin = 1e-9 * std::abs(root);
  CAPTURE(root, alpha, values.size());
  CHECK(exact_sum(values, root - margin, alpha) >= 0);
  CHECK(exact_sum(values, root + margin, alpha) <= 0);
}

}  // namespace

TEST_CASE("Catoni's root matches independently computed values") {
  const std::vector<double> values{1, 2, 3, 4, 100};
  CHECK_THAT(catoni_root(values, 0.1), WithinAbs(13.130127330664, 1e-10));
  CHECK_THAT(catoni_root(values, 1), WithinAbs(5.567258954016, 1e-10));
  CHECK_THAT(catoni_root(std::array{-5.0, 0.0, 0.0, 0.5, 1.0, 1e6}, 0.5),
             WithinAbs(33.717743693208, 1e-10));
}

TEST_CASE("Catoni's root is right at any scale of values and alpha") {
  Rng rng{1};
  const auto power = [&](double span) { return std::pow(10.0, span * (2 * rng.uniform() - 1)); };
  for (int trial = 0; trial < 300; ++trial) {
    const Index count = trial % 10 == 0 ? 1100 : 2 + rng.below(20);
    const double scale = power(298);
    const Eigen::ArrayXd alike = collect(count, [&](Index) { return scale * (3 + rng.normal()); });
    check_root(alike, power(2) / scale);
    check_root(alike, power(300));
    check_root(collect(count, [&](Index) { return rng.normal() * power(300); }), power(300));
  }
  check_root(Eigen::Array3d{-1.7e308, 1.7e308, 1.6e308}, 1);
}

TEST_CASE("whole weights act as repeated values, and zero weights as absent ones") {
  CHECK_THAT(catoni_root(std::vector{1.0, 50.0, 1e300}, std::vector{3e300, 1e300, 0.0}, 0.7),
             WithinRel(catoni_root(std::vector{1, 1, 1, 50}, 0.7), 1e-12));
}

TEST_CASE("Catoni's root takes floats, rows and expressions") {
  const Eigen::Matrix<float, 2, 5> table{{1, 2, 3, 4, 100}, {0, 0, 0, 0, 0}};
  CHECK_THAT(catoni_root(table.row(0), 1), WithinAbs(5.567258954016, 1e-10));
  CHECK_THAT(catoni_root(2 * table.row(0).array(), 0.5), WithinAbs(2 * 5.567258954016, 1e-10));
}

TEST_CASE("Catoni's root names bad input") {
  CHECK_THROWS_WITH(catoni_root(std::vector<double>{}, 1), mentions("must not be empty"));
  CHECK_THROWS_WITH(catoni_root(std::vector{1.0, std::nan("")}, 1), mentions("NaN in row 1"));
  CHECK_THROWS_WITH(catoni_root(std::vector{1.0}, 0), mentions("alpha"));
  CHECK_THROWS_WITH(catoni_root(std::vector{1.0}, std::vector{-1.0}, 1), mentions("weights"));
  CHECK_THROWS_WITH(catoni_root(std::vector{1, 2}, std::vector{1}, 1), mentions("2 entries"));
}

}  // namespace infolith::test
