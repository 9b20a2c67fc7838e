#include <atomic>

#include "support/problems.hpp"
#include "support/statistics.hpp"

namespace infolith::test {
namespace {

const AnyPrior unit_prior(boost::math::uniform(0, 1));
const AnyPrior normal_prior(boost::math::normal(0, 1));

}  // namespace

TEST_CASE("the nested bias is chi-squared over 2M, and the contrastive bias its opposite") {
  const InnerSamples inner_samples = GENERATE(InnerSamples::shared, InnerSamples::fresh);
  Rng rng{1};
  std::vector<NestedInformation> runs;
  while (runs.size() < 800) {
    runs.push_back(nested_information(normal_prior, gaussian_likelihood(scaled, 1), 1.0, rng,
                                      {.outer = 500,
                                       .inner = 50,
                                       .average = Average::sample_mean,
                                       .inner_samples = inner_samples,
                                       .executor = Executor::serial()}));
  }
  const double truth = normal_information(1, 1);
  check_mean(collect(800, [&](Index k) { return detail::at(runs, k).nested; }), truth + 0.01);
  check_mean(collect(800, [&](Index k) { return detail::at(runs, k).contrastive; }), truth - 0.01);
}

TEST_CASE("the standard error matches the spread over seeds, when the inner set dominates too") {
  const auto [outer, inner] =
      GENERATE(std::pair<Index, Index>{300, 1000}, std::pair<Index, Index>{4000, 30});
  Rng rng{2};
  constexpr Index seeds = 200;
  Eigen::ArrayXd errors(seeds);
  const Eigen::ArrayXd values = collect(seeds, [&, n = outer, m = inner](Index seed) {
    const auto result =
        nested_information(unit_prior, gaussian_likelihood(scaled, 0.1), 1.0, rng,
                           {.outer = n, .inner = m, .executor = Executor::serial()});
    errors[seed] = result.standard_error;
    return result.value;
  });
  // The mean of the squared deviations less the claimed variances is 0 if the claim is right.
  check_mean((values - values.mean()).square() - errors.square(), 0);
}

TEST_CASE("the bracket covers each reference value at its stated rate") {
  constexpr Index seeds = 12;
  Rng rng{3};
  Index trials = 0;
  double misses = 0;
  for (const Problem& problem : reference_problems()) {
    if (problem.nested) {
      const auto missed = collect(seeds, [&](Index) {
        return !problem.covered_by(problem.nested(rng, {.outer = 300, .inner = 300}));
      });
      CAPTURE(problem.name);
      CHECK(missed.sum() <= 3);  // 4 or more of 12 has probability 0.002 at the stated rate
      misses += missed.sum();
      trials += seeds;
    }
  }
  CHECK(misses <= allowed_misses(trials, 0.05));
}

TEST_CASE("an inner sample that is plainly too small is reported") {
  Rng rng{4};
  const NestedInformationOptions sizes{.outer = 200, .inner = 50};
  const auto sharp =
      nested_information(unit_prior, gaussian_likelihood(scaled, 1e-4), 1.0, rng, sizes);
  CHECK(sharp.inner_too_small);
  CHECK(sharp.value == sharp.contrastive);
  CHECK(sharp.value <= std::log(51));
  CHECK((sharp.lower < 7.79 && 7.79 < sharp.upper));

  const auto noise = additive_likelihood(scaled, boost::math::uniform(-0.005, 0.005));
  const auto bounded = nested_information(unit_prior, noise, 1.0, rng, sizes);
  CHECK((std::isfinite(bounded.value) && std::isfinite(bounded.lower) &&
         std::isfinite(bounded.standard_error)));
  CHECK(bounded.upper == detail::infinity);

  const auto easy = nested_information(unit_prior, gaussian_likelihood(scaled, 1), 1.0, rng, sizes);
  CHECK((!easy.inner_too_small && easy.value == easy.nested));
}

TEST_CASE("an ensemble's weights count") {
  Rng rng{5};
  const auto result =
      nested_information(Ensemble<double>({0, 1}, {0.9, 0.1}), bernoulli_likelihood(scaled), 1.0,
                         rng, {.outer = 1000, .average = Average::sample_mean});
  CHECK_THAT(result.value, WithinAbs(0.3250830, 1e-6));
}

TEST_CASE("Catoni's means change the nested estimate alone") {
  const InnerSamples inner_samples = GENERATE(InnerSamples::shared, InnerSamples::fresh);
  const auto run = [&](Average average, Average inner_average) {
    Rng rng{6};
    return nested_information(normal_prior, gaussian_likelihood(scaled, 0.2), 1.0, rng,
                              {.outer = 400,
                               .inner = 60,
                               .average = average,
                               .inner_samples = inner_samples,
                               .inner_average = inner_average});
  };
  const auto plain = run(Average::sample_mean, Average::sample_mean);
  const auto outer = run(Average::catoni, Average::sample_mean);
  const auto inner = run(Average::sample_mean, Average::catoni);
  CHECK(outer.nested != plain.nested);
  CHECK(inner.nested > plain.nested);  // densities are skewed upwards, so their robust mean is low
  CHECK((outer.contrastive == plain.contrastive && inner.contrastive == plain.contrastive));
  CHECK(outer.upper == plain.upper);
}

TEST_CASE("the model runs outer + inner times, and its faults pass through") {
  static std::atomic<int> calls;
  calls = 0;
  const ScalarModel counted = [](double x, double limit) {
    return ++calls > limit ? throw std::range_error("tired") : x;
  };
  Rng rng{7};
  std::ignore = nested_information(unit_prior, gaussian_likelihood(counted, 1), 1e9, rng,
                                   {.outer = 300, .inner = 200});
  CHECK(calls == 500);
  CHECK_THROWS_AS(nested_information(unit_prior, gaussian_likelihood(counted, 1), 600.0, rng),
                  std::range_error);

  Custom broken(gaussian_likelihood(scaled, 1));
  broken.log_density = [](double y, double, double) { return std::sqrt(y); };
  CHECK_THROWS_WITH(nested_information(unit_prior, broken, 1.0, rng),
                    mentions("log_density is NaN"));
  CHECK_THROWS_WITH(nested_information(unit_prior, broken, 1.0, rng, {.outer = 1}),
                    mentions("outer must be at least 2"));
  CHECK_THROWS_AS(nested_information(unit_prior, gaussian_likelihood(scaled, 1), 1.0, rng,
                                     {.progress = [](const Progress&) { return false; }}),
                  Cancelled);
}

TEST_CASE("a seed gives the same bits on 1, 2 and 7 threads") {
  for (const Problem& problem : reference_problems()) {
    const auto bits = [&](Index threads) {
      Rng rng{8};
      const Executor executor = Executor::threads(threads);
      const auto adaptive = problem.adaptive(rng, {.tolerance = 0.3, .executor = executor});
      const auto fixed =
          problem.nested ? problem.nested(rng, {.outer = 200, .inner = 100, .executor = executor})
                         : NestedInformation{};
      return std::vector{adaptive.value, adaptive.upper, fixed.value, fixed.lower,
                         fixed.standard_error};
    };
    CAPTURE(problem.name);
    const auto serial = bits(1);
    CHECK(bits(2) == serial);
    CHECK(bits(7) == serial);
  }
}

}  // namespace infolith::test
