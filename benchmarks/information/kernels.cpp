// Whole calls of the estimators, the Gauss kernel alone, and the machine's limits for it.

#include <cmath>
#include <vector>

#include <benchmark/benchmark.h>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/uniform.hpp>

#include <infolith/detail/density/gauss_transform.hpp>
#include <infolith/information.hpp>

#include "support/arrays.hpp"
#include "support/memory.hpp"
#include "support/models.hpp"

namespace il = infolith;

namespace {

const auto identity = [](const auto& x, double /*action*/) { return x; };

/// Times `estimate(rng)`, and reports its mean, its error against `truth` and the peak memory.
template <class Estimate>
void time_estimates(benchmark::State& state, const Estimate& estimate, double truth = 0) {
  il::Rng rng{1};
  double sum = 0;
  double squares = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double value = estimate(rng);
    sum += value;
    squares += (value - truth) * (value - truth);
  }
  const auto count = static_cast<double>(state.iterations());
  state.counters["value"] = sum / count;
  state.counters["rmse"] = std::sqrt(squares / count);
  state.counters["megabytes"] = bench::peak_megabytes();
}

/// x ~ N(0, I) plus noise of sd 1. Arguments: the dimension, and N = M.
void nested(benchmark::State& state) {
  const auto sensor = il::gaussian_likelihood(identity, 1.0);
  const il::NestedInformationOptions sizes{.outer = state.range(1), .inner = state.range(1)};
  const auto time_prior = [&](const auto& prior) {
    time_estimates(state, [&](il::Rng& rng) {
      return il::nested_information(prior, sensor, 0.0, rng, sizes).nested;
    });
  };
  if (state.range(0) == 1) {
    time_prior(boost::math::normal{});
  } else {
    time_prior(il::test::standard_normal(state.range(0)));
  }
}
BENCHMARK(nested)
    ->ArgsProduct({{1, 4, 16, 64}, {4000}})
    ->ArgsProduct({{4}, {40'000, 200'000}})
    ->UseRealTime();

/// 4000 x 4000 pairs on one thread. The argument is the dimension.
void kernel(benchmark::State& state) {
  il::Rng rng{1};
  const Eigen::MatrixXd outcomes =
      std::sqrt(2) * il::detail::normal_matrix(state.range(0), 4000, rng);
  const il::detail::GaussTransform transform(il::detail::normal_matrix(state.range(0), 4000, rng),
                                             {}, Eigen::ArrayXd::Zero(4000), 10);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(transform(outcomes));
  }
}
BENCHMARK(kernel)->Arg(1)->Arg(4)->Arg(16)->Arg(64)->UseRealTime();

/// The sum of 4096 float exponentials from the L1 cache: Eigen's (argument 0) or the kernel's.
void limit_exp(benchmark::State& state) {
  Eigen::ArrayXf values = -Eigen::ArrayXf::LinSpaced(4096, 0, 20);
  constexpr il::Index lanes = il::detail::simd_lanes<float>;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(values.data());
    if (state.range(0) == 0) {
      benchmark::DoNotOptimize(values.exp().sum());
      continue;
    }
    il::detail::SimdVector<float> sums[4] = {};
    for (il::Index k = 0; k < values.size(); k += 4 * lanes) {
      for (il::Index v = 0; v < 4; ++v) {
        sums[v] += il::detail::simd_exp2<float>(il::detail::simd_load(&values[k + v * lanes]));
      }
    }
    benchmark::DoNotOptimize(sums[0] + sums[1] + sums[2] + sums[3]);
  }
}
BENCHMARK(limit_exp)->Arg(0)->Arg(1)->UseRealTime();

/// Eigen's product of two 384 x 384 float matrices on one thread.
void limit_product(benchmark::State& state) {
  const Eigen::MatrixXf factor = Eigen::MatrixXf::Random(384, 384);
  Eigen::MatrixXf product(384, 384);
  Eigen::setNbThreads(1);
  for ([[maybe_unused]] auto iteration : state) {
    product.noalias() = factor * factor;
    benchmark::DoNotOptimize(product.data());
  }
  Eigen::setNbThreads(0);
}
BENCHMARK(limit_product)->UseRealTime();

struct LaplaceNoise {
  [[nodiscard]] double sample(double x, double scale, il::Rng& rng) const {
    return x + scale * std::log(rng.uniform() / rng.uniform());
  }
  [[nodiscard]] double log_density(double y, double x, double scale) const {
    return -std::abs(y - x) / scale - std::log(2 * scale);
  }
};

constexpr il::Index custom_size = 2000;

void custom(benchmark::State& state) {
  time_estimates(state, [](il::Rng& rng) {
    return il::nested_information(
               boost::math::normal{}, LaplaceNoise{}, 0.2, rng,
               {.outer = custom_size, .inner = custom_size, .executor = il::Executor::serial()})
        .nested;
  });
}
BENCHMARK(custom)->UseRealTime();

/// The shortest loop that a user would write: no bracket, no error and no guard against underflow.
/// The action is a constant that the compiler can fold in, which the library's is not.
void custom_by_hand(benchmark::State& state) {
  time_estimates(state, [](il::Rng& rng) {
    const LaplaceNoise noise;
    const Eigen::VectorXd inner = il::detail::normal_vector(custom_size, rng);
    double total = 0;
    for (il::Index i = 0; i < custom_size; ++i) {
      const double x = rng.normal();
      const double y = noise.sample(x, 0.2, rng);
      double sum = 0;
      for (const double other : inner) {
        sum += std::exp(noise.log_density(y, other, 0.2));
      }
      total += noise.log_density(y, x, 0.2) - std::log(sum / custom_size);
    }
    return total / custom_size;
  });
}
BENCHMARK(custom_by_hand)->UseRealTime();

/// The argument is the tolerance in thousandths of a nat.
void cubic(benchmark::State& state) {
  const auto sensor =
      il::gaussian_likelihood([](double x, double d) { return il::test::cubic(x, d); }, 0.01);
  const il::MutualInformationOptions options{.tolerance =
                                                 1e-3 * static_cast<double>(state.range(0))};
  const auto estimate = [&](il::Rng& rng) {
    return il::mutual_information(boost::math::uniform(0, 1), sensor, 1.0, rng, options).value;
  };
  time_estimates(state, estimate, 3.37733);
}
BENCHMARK(cubic)->Arg(50)->Arg(20)->Arg(2)->UseRealTime();

/// Arguments: the tolerance in thousandths of a nat, and 1 for noise that varies.
void drug(benchmark::State& state) {
  const il::MultivariateNormal prior = il::test::drug_prior();
  const il::MutualInformationOptions options{.tolerance =
                                                 1e-3 * static_cast<double>(state.range(0))};
  const auto time_noise = [&](auto noise, double truth) {
    const auto sensor = il::gaussian_likelihood(il::test::concentration, noise);
    time_estimates(
        state,
        [&](il::Rng& rng) {
          return il::mutual_information(prior, sensor, 0.94, rng, options).value;
        },
        truth);
  };
  if (state.range(1) == 0) {
    time_noise(0.1, 10.736);
  } else {
    time_noise([](double mean) { return il::test::concentration_noise(mean); }, 4.075);
  }
}
BENCHMARK(drug)
    ->ArgsProduct({{800, 400, 250, 200, 170, 130, 50, 10}, {0, 1}})
    ->Iterations(40)
    ->UseRealTime();

/// `nested_information` at N = M = 4000 on 15 outputs. The argument is 1 for noise that varies, and
/// 0 for a constant noise that tells about as much.
void drug_nested(benchmark::State& state) {
  const il::MultivariateNormal prior = il::test::drug_prior();
  const auto time_noise = [&](auto noise) {
    const auto sensor = il::gaussian_likelihood(il::test::concentration, noise);
    time_estimates(state, [&](il::Rng& rng) {
      return il::nested_information(prior, sensor, 0.94, rng, {.outer = 4000, .inner = 4000}).value;
    });
  };
  if (state.range(0) == 0) {
    time_noise(1.0);
  } else {
    time_noise([](double mean) { return il::test::concentration_noise(mean); });
  }
}
BENCHMARK(drug_nested)->Arg(0)->Arg(1)->UseRealTime();

void catoni(benchmark::State& state) {
  const Eigen::VectorXd values = bench::load("catoni").topRows(state.range(0));
  time_estimates(state, [&](il::Rng&) { return il::catoni_root(values, 1e-3); });
}
BENCHMARK(catoni)->Arg(100'000)->Arg(1'000'000)->UseRealTime();

void robust_mean(benchmark::State& state) {
  const Eigen::VectorXd values = bench::load("catoni").topRows(state.range(0));
  time_estimates(state, [&](il::Rng&) { return il::robust_mean(values).value; });
}
BENCHMARK(robust_mean)->Arg(100'000)->Arg(1'000'000)->UseRealTime();

}  // namespace

BENCHMARK_MAIN();
