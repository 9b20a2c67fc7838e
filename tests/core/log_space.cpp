#include <vector>

#include <infolith/core.hpp>
#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/numeric/simd.hpp>

#include "support/catch.hpp"

namespace infolith::test {

using detail::infinity;

TEST_CASE("log sums neither overflow nor lose infinities and NaNs") {
  CHECK_THAT(log_add_exp(1000, 1000 + std::log(3)), WithinRel(1000 + std::log(4), 1e-15));
  CHECK(log_add_exp(-infinity, -infinity) == -infinity);
  CHECK(log_add_exp(-infinity, 2) == 2);
  CHECK_THAT(log_sum_exp(std::vector<float>(9, -1e4F)), WithinRel(std::log(9) - 1e4, 1e-15));
  CHECK(log_sum_exp(Eigen::VectorXd::Constant(9, -infinity)) == -infinity);
  CHECK(log_sum_exp(std::vector<double>{}) == -infinity);
  CHECK(std::isnan(log_sum_exp(std::vector{1.0, std::nan(""), 2.0})));
  CHECK_THROWS_WITH(log_sum_exp(Eigen::MatrixXd::Zero(3, 3)), mentions("must be a vector"));
}

TEST_CASE("exp_or_zero is exactly zero in the vectorised body and in the tail") {
  CHECK((detail::exp_or_zero(Eigen::ArrayXd::Constant(19, -infinity)) == 0).all());
}

TEST_CASE("the rough logarithm is never too high, and too low by no more than it states") {
  Rng rng{1};
  for (Index draw = 0; draw < 2000; ++draw) {
    const double logarithm = 1400 * (rng.uniform() - 0.5);
    const double rough = detail::simd_rough_log(detail::simd_fill(std::exp(logarithm)))[0];
    REQUIRE((rough <= logarithm + 1e-12 && rough >= logarithm - detail::rough_log_error));
  }
}

TEST_CASE("the normal quantile inverts the CDF") {
  for (const double x : {-37.0, -8.0, -1.959964, -0.3, 0.0, 1e-3, 2.5, 5.0}) {
    CHECK_THAT(detail::normal_quantile(detail::normal_cdf(x)), WithinAbs(x, 1e-8));
  }
}

TEST_CASE("a non-finite entry is named by row and column") {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Constant(3, 4, 1e308);
  const detail::Checks check{"f"};
  CHECK_NOTHROW(check.all_finite("X", matrix));
  matrix(2, 1) = std::nan("");
  CHECK_THROWS_WITH(check.all_finite("X", matrix),
                    "infolith::f: X must be finite, but is NaN in row 2, column 1");
}

}  // namespace infolith::test
