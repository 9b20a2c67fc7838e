#pragma once

// What any device must pass: a GPU, and the stand-in that runs its kernels on the processor.

#include <infolith/detail/density/mixture.hpp>
#include <infolith/information.hpp>
#include <infolith/planning.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace infolith::test {

/// Against plain sums, at spreads that call for every form of the kernel.
inline void check_device_sums(const detail::SharedDevice& device) {
  constexpr Index centres = 1111;
  constexpr Index count = 131;
  Rng rng{1};
  for (const bool varies : {false, true}) {
    for (const auto& [size, spread] :
         {std::pair<Index, double>{1, 1}, {16, 1}, {2, 30}, {3, 1e6}}) {
      const auto draw_precision = [&](Index /*row*/, Index /*column*/) {
        return 0.5 + rng.uniform();
      };
      const detail::GaussPoints points{
          spread * detail::normal_matrix(size, centres, rng),
          detail::filled_matrix(varies ? size : 0, centres, draw_precision)};
      const Eigen::ArrayXd log_weights = detail::normal_vector(centres, rng);
      const detail::Columns outcomes =
          points.centres.rightCols(count) + detail::normal_matrix(size, count, rng);
      const detail::BlockSums blocks = gauss_sums(points, log_weights, 3, device)(outcomes, false);
      const Eigen::ArrayXd entropies =
          gauss_sums(points, log_weights, 1, device)(outcomes, true).entropies;
      double worst = 0;
      for (Index i = 0; i < count; ++i) {
        const Eigen::ArrayXd terms = detail::filled_vector(centres, [&, size = size](Index j) {
          double term = std::exp(log_weights[j]);
          for (Index k = 0; k < size; ++k) {
            const double precision = varies ? points.precisions(k, j) : 1;
            term *= precision *
                    std::exp(-std::pow((outcomes(k, i) - points.centres(k, j)) * precision, 2) / 2);
          }
          return term;
        });
        for (Index block = 0; block < 3; ++block) {
          const auto [begin, length] = detail::block_of(centres, 3, block);
          const double error = blocks.sums(i, block) * std::exp(blocks.shift[i]) -
                               terms.segment(begin, length).sum();
          worst = std::max(std::abs(error) / terms.sum(), worst);
        }
        worst = std::max(std::abs(entropies[i] - detail::entropy(terms / terms.sum())), worst);
      }
      INFO("size " << size << ", spread " << spread << ", varies " << varies);
      CHECK((worst < 1e-4 && blocks.sums.allFinite() && entropies.allFinite()));
    }
  }
}

/// Every roll-out and step, under each kind of Gaussian noise. `after_each` follows each kind.
inline void check_device_policies(
    const Executor& executor, const std::function<void()>& after_each = [] {}) {
  const auto compare = [&](const auto& likelihood) {
    const auto run = [&](const Executor& own) {
      const auto prior = [](Rng& random) { return random.normal(); };
      const auto policy = [](const auto& now, Rng& random) {
        return now.belief.mean() > 0 && random.uniform() < 0.7 ? 1.0 : 0.3;
      };
      Rng rng{3};
      return policy_information<double>(
          prior, likelihood, policy, rng,
          {.steps = 8, .rollouts = 3, .inner = 9000, .belief = {.particles = 20}, .executor = own});
    };
    const PolicyInformation found = run(executor);
    const PolicyInformation expected = run({});
    CHECK(found.by_rollout == run(executor).by_rollout);
    CHECK_THAT(found.by_rollout, Catch::Matchers::Approx(expected.by_rollout).margin(1e-4));
    for (std::size_t step = 0; step < expected.by_step.size(); ++step) {
      CHECK_THAT(found.by_step[step].upper, WithinAbs(expected.by_step[step].upper, 1e-4));
    }
  };
  const auto pair = [](double x, double gain) -> Eigen::VectorXd {
    return Eigen::Vector2d{50 + gain * x, x * x};
  };
  const auto growth = [](double x, double time) { return std::exp(time * x); };
  compare(gaussian_likelihood(pair, Covariance{Eigen::MatrixXd{{0.1, 0.05}, {0.05, 0.2}}}));
  after_each();
  compare(gaussian_likelihood(pair, [](double mean) { return 0.2 + 0.01 * mean; }));
  after_each();
  compare(lognormal_likelihood(growth, 0.01));
  after_each();
  // Products would lose their digits here.
  compare(gaussian_likelihood(growth, 1e-7));
  compare(gaussian_likelihood([](double x, double gain) { return 1e8 + gain * x; },
                              [](double mean) { return 1e-8 * mean; }));
}

/// Whole calls repeat exactly, and match those on the processor. `after_each` follows each kind.
inline void check_device_estimates(
    const Executor& executor, const std::function<void()>& after_each = [] {}) {
  const auto compare = [&](const std::function<double(const Executor&, Rng)>& call) {
    const double value = call(executor, Rng{1});
    CHECK(value == call(executor, Rng{1}));
    CHECK_THAT(value, WithinAbs(call({}, Rng{1}), 1e-4));
    after_each();
  };
  const MultivariateNormal prior = drug_prior();
  const auto sensor = gaussian_likelihood(concentration, concentration_noise);
  compare([&](const Executor& own, Rng rng) {
    return nested_information(prior, sensor, 0.94, rng,
                              {.outer = 200, .inner = 1500, .executor = own})
        .value;
  });
  compare([&](const Executor& own, Rng rng) {
    return mutual_information(prior, sensor, 0.94, rng,
                              {.tolerance = 0.3, .route = Route::nested, .executor = own})
        .value;
  });
  compare([&](const Executor& own, Rng rng) {
    return best_batch(prior, sensor, std::vector{0.02, 0.01, 0.005}, rng,
                      {.count = 2, .samples = 1024, .executor = own})
        .information;
  });
}

}  // namespace infolith::test
