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
