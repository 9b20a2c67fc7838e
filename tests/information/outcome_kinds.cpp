// The information in censored and log-normal outcomes, against plain sums.

#include <boost/math/distributions/normal.hpp>

#include <infolith/information.hpp>

#include "support/models.hpp"
#include "support/quadrature.hpp"
#include "support/statistics.hpp"

namespace infolith::test {

TEST_CASE("log-normal noise says as much as Gaussian noise on the logarithm") {
  Rng rng{1};
  const ScalarModel growth = [](double x, double time) { return std::exp(x * time); };
  const auto found = mutual_information(AnyPrior(boost::math::normal{}),
                                        lognormal_likelihood(growth, 0.1), 3.0, rng);
  CHECK(found.converged);
  CHECK_THAT(found.value,
             WithinAbs(0.5 * std::log1p(900), 2 * MutualInformationOptions{}.tolerance));
}

TEST_CASE("a censored outcome says only which tail it fell in") {
  Rng rng{2};
  const auto found = mutual_information(
      AnyPrior(boost::math::normal{}),
      censored_likelihood(gaussian_likelihood(ScalarModel{scaled}, 1.0), -1, 2), 3.0, rng);
  CHECK(found.converged);
  CHECK_THAT(found.value, WithinAbs(censored_information([](double z) { return 3 * z; }, -1, 2),
                                    2 * MutualInformationOptions{}.tolerance));
}

}  // namespace infolith::test
