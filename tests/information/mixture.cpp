#include <vector>

#include <boost/random/sobol.hpp>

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
  Eigen::ArrayXd entropies(61);
  for (Index i = 0; i < 61; ++i) {
    Eigen::ArrayXd terms(403);
    for (Index j = 0; j < 403; ++j) {
      const double log_term = likelihood.log_density(
          Eigen::VectorXd(detail::numbers_of(*outcomes).col(i)),
          detail::at(detail::items_of<Eigen::VectorXd>(*latents), j), action);
      exact(i, j < 134 ? 0 : j < 268 ? 1 : 2) += terms[j] = std::exp(log_term + log_weights[j]);
    }
    entropies[i] = detail::entropy(terms / terms.sum());
  }
  const auto worst_error = [&](const detail::BlockSums& sums) {
    return ((sums.sums.colwise() * sums.shift.exp() - exact).colwise() / exact.rowwise().sum())
        .abs()
        .maxCoeff();
  };
  CAPTURE(size, spread, offset);
  CHECK(worst_error(fast) < 1e-4);
  CHECK(worst_error(generic) < 1e-8);

  const detail::GaussPoints points = detail::gauss_points(channel, *predictions);
  const detail::Columns standard =
      detail::standardised(channel, detail::numbers_of(*outcomes), points.origin);
  const Eigen::ArrayXd found = detail::gauss_sums(points, log_weights, 1)(standard, true).entropies;
  CHECK((found - entropies).abs().maxCoeff() < 2e-4);
}

}  // namespace

TEST_CASE("the Gauss transform equals the direct sum at any spread and offset") {
  const Index size = GENERATE(1, 2, 5, 16);
  for (const double spread : {0.01, 1.0, 3.0, 8.0, 30.0, 100.0, 1e8}) {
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

TEST_CASE("Sobol points are Boost's, up to a scramble that keeps shared leading digits") {
  constexpr std::size_t dimension = 256;
  boost::random::sobol_engine<std::uint32_t, 32> plain(dimension);
  detail::ScrambledSobol sobol(dimension, 3, 0);
  Rng rng{3};
  std::array<double, dimension> origin{};
  std::array<double, dimension> point{};
  sobol.next(rng, origin.data());  // Boost leaves it out
  const auto digits = [](double u) { return static_cast<std::uint32_t>(u * 0x1p32); };
  Index mismatches = 0;
  for (int k = 1; k < 5000; ++k) {
    sobol.next(rng, point.data());
    for (std::size_t axis = 0; axis < dimension; ++axis) {
      mismatches +=
          std::countl_zero(digits(point[axis]) ^ digits(origin[axis])) != std::countl_zero(plain());
    }
  }
  CHECK(mismatches == 0);
}

TEST_CASE("Student's quantile is within 2% of tabulated values") {
  CHECK_THAT(detail::student_quantile(1.959964, 5), WithinRel(2.570582, 0.02));
  CHECK_THAT(detail::student_quantile(3.290527, 15), WithinRel(4.072765, 0.02));
}

}  // namespace infolith::test
