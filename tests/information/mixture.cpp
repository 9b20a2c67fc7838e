#include <vector>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/numeric/sobol.hpp>
#include <infolith/detail/routes/margins.hpp>
#include <infolith/information.hpp>

#include "support/models.hpp"
#include "support/statistics.hpp"

namespace infolith::test {
namespace {

/// Compares the mixture's block sums with a direct sum.
template <class L>
void check_mixture(const L& likelihood, Index size, double spread, double offset) {
  Rng rng{1};
  const auto draw = [&](Index) -> Eigen::VectorXd {
    return spread * detail::normal_vector(size, rng).array() + offset;
  };
  const double action = 1;
  const detail::ChannelOf<L, Eigen::VectorXd, double> channel(detail::Checks{"test"}, likelihood,
                                                              action);
  const detail::Stored latents = detail::store_each<Eigen::VectorXd>(403, draw);
  const detail::Stored predictions = detail::predict_all(channel, latents);
  const Eigen::ArrayXd log_weights = collect(403, [&](Index) { return -8 * rng.uniform(); });
  const detail::Stored outcomes =
      channel.simulate(*predictions, detail::indices_of({200, 61}), 1).values;

  const detail::BlockSums fast =
      detail::mixture_of(channel, predictions, log_weights, 3)(*outcomes);
  const detail::BlockSums generic =
      detail::direct_mixture(channel, predictions, log_weights, 3)(*outcomes);
  Eigen::ArrayXXd exact = Eigen::ArrayXXd::Zero(61, 3);
  for (Index i = 0; i < 61; ++i) {
    for (Index j = 0; j < 403; ++j) {
      const double log_term = likelihood.log_density(
          Eigen::VectorXd(detail::numbers_of(*outcomes).col(i)),
          detail::at(detail::items_of<Eigen::VectorXd>(*latents), j), action);
      exact(i, j < 134 ? 0 : j < 268 ? 1 : 2) += std::exp(log_term + log_weights[j]);
    }
  }
  const auto worst_error = [&](const detail::BlockSums& sums) {
    return ((sums.sums.colwise() * sums.shift.exp() - exact).colwise() / exact.rowwise().sum())
        .abs()
        .maxCoeff();
  };
  CAPTURE(size, spread, offset);
  CHECK(worst_error(fast) < 1e-4);
  CHECK(worst_error(generic) < 1e-8);
}

}  // namespace

TEST_CASE("the Gauss transform equals the direct sum at any spread and offset") {
  const Index size = GENERATE(1, 2, 5, 16);
  for (const double spread : {0.01, 1.0, 3.0, 8.0, 100.0, 1e8}) {
    for (const double offset : {0.0, 1e6}) {
      check_mixture(gaussian_likelihood(scaled_vector, 1), size, spread, offset);
    }
    check_mixture(gaussian_likelihood(scaled_vector, concentration_noise), size, spread, 3);
  }
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Constant(size, size, 0.9);
  covariance.diagonal().setOnes();
  check_mixture(gaussian_likelihood(scaled_vector, Covariance{covariance}), size, 1, 5);
}

TEST_CASE("Sobol points fill every stratum once under any scramble, from any start") {
  const Index first = GENERATE(0, 64);
  detail::ScrambledSobol sobol(3, GENERATE(1U, 2U), first);
  Rng rng{2};
  Eigen::ArrayXXi counts = Eigen::ArrayXXi::Zero(64, 3);
  for (int k = 0; k < 64; ++k) {
    std::array<double, 3> point{};
    sobol.next(rng, point.data());
    for (Index axis = 0; axis < 3; ++axis) {
      ++counts(static_cast<Index>(64 * detail::at(point, axis)), axis);
    }
  }
  CHECK((counts == 1).all());
}

TEST_CASE("Student's quantile is within 2% of tabulated values") {
  CHECK_THAT(detail::student_quantile(1.959964, 5), WithinRel(2.570582, 0.02));
  CHECK_THAT(detail::student_quantile(3.290527, 15), WithinRel(4.072765, 0.02));
}

}  // namespace infolith::test
