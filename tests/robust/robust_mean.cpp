#include <algorithm>
#include <vector>

#include <infolith/robust.hpp>

#include "support/statistics.hpp"

namespace infolith::test {

TEST_CASE("half-widths and alphas match values worked by hand") {
  const double confidence = 1 - 2 * std::exp(-4.0);  // l = 4
  CHECK_THAT(catoni_half_width(9, 40, confidence), WithinRel(1.5, 1e-12));
  CHECK_THAT(catoni_alpha(9, 40, confidence), WithinRel(0.4 / 3, 1e-12));
  CHECK_THAT(catoni_half_width(80, 40, confidence, CatoniTuning::count),
             WithinRel(10 / (1 + std::sqrt(0.75)), 1e-12));
  CHECK_THAT(catoni_alpha(4, 50, confidence, CatoniTuning::count), WithinRel(0.1, 1e-12));
  CHECK_THAT(chebyshev_half_width(4, 100, 0.96), WithinRel(1.0, 1e-12));
  CHECK_THROWS_WITH(catoni_half_width(1, 7, 0.95), mentions("count must be at least 8"));
  CHECK_THROWS_WITH(chebyshev_half_width(1, 7, 1), mentions("confidence"));
}

TEST_CASE("a variance bound gives the theorem's interval, which covers") {
  const CatoniTuning tuning = GENERATE(CatoniTuning::confidence, CatoniTuning::count);
  const double variance = (std::exp(1.0) - 1) * std::exp(1.0);
  Rng rng{2};
  double misses = 0;
  RobustMean mean;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto values = collect(50, [&](Index) { return std::exp(rng.normal()); });
    mean = robust_mean(values, {.confidence = 0.8, .variance_bound = variance, .tuning = tuning});
    misses += mean.lower > std::exp(0.5) || mean.upper < std::exp(0.5) ? 1 : 0;
  }
  CHECK(misses <= allowed_misses(1000, 0.2));
  CHECK(mean.guaranteed);
  CHECK_THAT(mean.upper - mean.value,
             WithinRel(catoni_half_width(variance, 50, 0.8, tuning), 1e-12));
  CHECK_THAT(mean.alpha, WithinRel(catoni_alpha(variance, 50, 0.8, tuning), 1e-12));
}

TEST_CASE("the robust scale resists an outlier that the sample scale follows, in any order") {
  Rng rng{3};
  Eigen::ArrayXd values = collect(200, [&](Index) { return rng.normal(); });
  values[0] = 1e6;
  std::sort(values.begin(), values.end());
  const RobustMean mean = robust_mean(values);
  CHECK(std::abs(mean.value) < 1);
  CHECK_FALSE(mean.guaranteed);
  CHECK(robust_mean(values, {.scale = ScaleEstimate::sample}).value > 1000);
  CHECK_THAT(mean.alpha, WithinRel(catoni_alpha(1, 200, 0.95), 0.25));  // sd known to about 6%
}

TEST_CASE("the robust mean and its interval scale with the values") {
  Rng rng{4};
  const Eigen::ArrayXd values =
      collect(GENERATE(2, 5, 100), [&](Index) { return 5 + rng.normal(); });
  const double factor = GENERATE(1e-300, 1e300);
  const RobustMean plain = robust_mean(values);
  const RobustMean scaled = robust_mean(values * factor);
  CHECK_THAT(scaled.value, WithinRel(plain.value * factor, 1e-10));
  CHECK_THAT(scaled.upper, WithinRel(plain.upper * factor, 1e-10));
}

TEST_CASE("small samples get intervals that cover") {
  const Index count = GENERATE(2, 3, 7, 8, 20);
  Rng rng{5};
  const auto missed = collect(1000, [&](Index) {
    const RobustMean mean = robust_mean(collect(count, [&](Index) { return rng.normal(); }));
    return mean.lower > 0 || mean.upper < 0;
  });
  CHECK(missed.sum() <= allowed_misses(1000, 0.05));
}

TEST_CASE("the estimated interval covers the mean of skewed values") {
  Rng rng{7};
  const double sign = GENERATE(1.0, -1.0);
  const auto missed = collect(2000, [&](Index) {
    const auto values = collect(200, [&](Index) { return sign * std::exp(1.5 * rng.normal()); });
    const RobustMean mean = robust_mean(values, {.confidence = 0.99});
    return mean.lower > sign * std::exp(1.125) || mean.upper < sign * std::exp(1.125);
  });
  CHECK(missed.sum() <= allowed_misses(2000, 0.01));
}

TEST_CASE("one value has no interval, nor have equal values without a variance bound") {
  CHECK(robust_mean(std::vector{3.0}).upper == detail::infinity);
  const RobustMean equal = robust_mean(std::vector(50, 0.1));
  CHECK(equal.value == 0.1);
  CHECK(equal.lower == -detail::infinity);
  CHECK(equal.upper == detail::infinity);
  CHECK_THAT(robust_mean(std::vector(50, 0.1), {.variance_bound = 0}).lower, WithinRel(0.1, 1e-14));
}

TEST_CASE("the estimated interval covers the probability of a rare event") {
  const Index count = GENERATE(10, 100);
  const double probability = GENERATE(0.02, 0.1, 0.98);
  Rng rng{8};
  const auto missed = collect(1000, [&](Index) {
    const RobustMean mean =
        robust_mean(collect(count, [&](Index) { return rng.uniform() < probability ? 1.0 : 0.0; }));
    return mean.lower > probability || mean.upper < probability;
  });
  CHECK(missed.sum() <= allowed_misses(1000, 0.05));
}

TEST_CASE("rare events of any size are covered, with weights of either kind too") {
  const Index count = GENERATE(10, 100);
  const double probability = GENERATE(1.0, 2.0, 4.0) / static_cast<double>(count);
  const double weights_spread = GENERATE(0.0, 0.01, 1.5);
  const Weighting weighting = GENERATE(Weighting::terms, Weighting::values);
  CAPTURE(count, probability, weights_spread, weighting);
  Rng rng{9};
  const auto missed = collect(1000, [&](Index) {
    // The usual value is 0.3 but for rounding, and an event adds an exponential draw.
    const auto values = collect(count, [&](Index k) {
      const double usual = k % 2 == 0 ? 0.3 : 0.1 + 0.2;
      return rng.uniform() < probability ? 0.3 - std::log(rng.uniform()) : usual;
    });
    const auto weights =
        collect(count, [&](Index) { return std::exp(weights_spread * rng.normal()); });
    const RobustMean mean = robust_mean(values, weights, {.weighting = weighting});
    return mean.lower > 0.3 + probability || mean.upper < 0.3 + probability;
  });
  CHECK(missed.sum() <= allowed_misses(1000, 0.05));
}

TEST_CASE("weights on the terms commute with a shift, and weights on the values do not") {
  Rng rng{6};
  const Eigen::ArrayXd values = collect(60, [&](Index) { return rng.normal(); });
  const Eigen::ArrayXd weights = collect(60, [&](Index) { return std::exp(rng.normal()); });
  const auto shift = [&](Weighting weighting) {
    return robust_mean(values + 10, weights, {.weighting = weighting}).value -
           robust_mean(values, weights, {.weighting = weighting}).value;
  };
  CHECK_THAT(shift(Weighting::terms), WithinAbs(10, 1e-10));
  CHECK(std::abs(shift(Weighting::values) - 10) > 0.01);
  const RobustMean mean = robust_mean(values, weights, {.variance_bound = 1.0});
  CHECK_FALSE(mean.guaranteed);
  CHECK_THAT(mean.effective_size,
             WithinRel(weights.sum() * weights.sum() / weights.square().sum(), 1e-12));
}

}  // namespace infolith::test
