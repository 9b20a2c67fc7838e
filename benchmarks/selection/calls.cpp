// The cases of speed.py, which choose 100 items from its matrix, and those of scaling.py. Every
// time includes the objective's set-up.

#include <chrono>
#include <functional>

#include <benchmark/benchmark.h>

#include <infolith/projection.hpp>
#include <infolith/selection.hpp>

#include "support/arrays.hpp"
#include "support/memory.hpp"

namespace {

namespace il = infolith;
using il::Index;

template <class Scalar>
const Eigen::MatrixX<Scalar>& similarity() {
  static const Eigen::MatrixX<Scalar> matrix = bench::load("similarity").cast<Scalar>();
  return matrix;
}

template <class Objective, class Scalar>
void choose(benchmark::State& state, const std::string& name) {
  const Eigen::MatrixX<Scalar>& matrix = similarity<Scalar>();
  il::Selection picked;
  for ([[maybe_unused]] auto iteration : state) {
    picked = il::greedy_select(Objective(matrix), matrix.cols(), {.count = 100});
  }
  state.counters["evaluations"] = static_cast<double>(picked.evaluations);
  state.counters["certified"] = picked.certified_share().value_or(0);
  bench::save(name, Eigen::VectorX<il::Index>::Map(picked.items.data(), 100).cast<double>());
}

void facility_location(benchmark::State& state) {
  choose<il::FacilityLocation<double>, double>(state, "facility_location");
}

void facility_location_float(benchmark::State& state) {
  choose<il::FacilityLocation<float>, float>(state, "facility_location_float");
}

void log_determinant(benchmark::State& state) {
  choose<il::LogDeterminant, double>(state, "log_determinant");
}

BENCHMARK(facility_location)->UseRealTime();
BENCHMARK(facility_location_float)->UseRealTime();
BENCHMARK(log_determinant)->UseRealTime();

double seconds_of(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double wide_facility_location(Index items, il::Rng& rng) {
  const Eigen::MatrixXd similarity = il::detail::normal_matrix(1000, items, rng);
  return seconds_of([&] {
    std::ignore = il::greedy_select(il::FacilityLocation(similarity), items, {.count = 100});
  });
}

double sensor_information(Index items, il::Rng& rng) {
  const Eigen::MatrixXd factor = il::detail::normal_matrix(items, 100, rng);
  return seconds_of([&] {
    const auto objective = il::GaussianSensorInformation::from_factor(factor, 1.0);
    std::ignore = il::greedy_select(objective, items, {.count = 100});
  });
}

double match_moments(Index count, il::Rng& rng) {
  using Point = Eigen::Vector<double, 10>;
  std::vector<Point> points(il::detail::to_size(count));
  std::generate(points.begin(), points.end(), [&] { return il::detail::normal_vector(10, rng); });
  const il::Ensemble<Point> sample(std::move(points));
  const auto itself = [](const Point& x) { return x; };
  return seconds_of([&] {
    std::ignore = il::match_moments(sample, itself, Point::Constant(0.3)).distribution.value();
  });
}

double sparse_projection(Index size, il::Rng& rng) {
  Eigen::SparseMatrix<double> chain(size, size);
  chain.reserve(Eigen::VectorXi::Constant(size, 3));
  for (Index j = 0; j < size; ++j) {
    for (Index i = std::max<Index>(j - 1, 0); i < std::min(j + 2, size); ++i) {
      chain.insert(i, j) = i == j ? 2.5 : -1;
    }
  }
  const Eigen::VectorXd mean = il::detail::normal_vector(size, rng);
  return seconds_of([&] {
    std::ignore =
        il::sparse_projection(il::Gaussian::from_precision(mean, chain), {.support_size = 20});
  });
}

/// The peak memory is the process's, so the driver runs one case at a time.
void scaling(benchmark::State& state, double (*seconds_at)(Index, il::Rng&)) {
  for ([[maybe_unused]] auto iteration : state) {
    il::Rng rng{1};
    state.SetIterationTime(seconds_at(state.range(0), rng));
  }
  state.counters["megabytes"] = bench::peak_megabytes();
}

template <Index usual>
void once_at_both_sizes(benchmark::internal::Benchmark* cases) {
  cases->Arg(usual)->Arg(10 * usual)->UseManualTime()->Iterations(1);
}

BENCHMARK_CAPTURE(scaling, facility_location, wide_facility_location)
    ->Apply(once_at_both_sizes<10'000>);
BENCHMARK_CAPTURE(scaling, sensor_information, sensor_information)
    ->Apply(once_at_both_sizes<10'000>);
BENCHMARK_CAPTURE(scaling, match_moments, match_moments)->Apply(once_at_both_sizes<100'000>);
BENCHMARK_CAPTURE(scaling, sparse_projection, sparse_projection)->Apply(once_at_both_sizes<10'000>);

}  // namespace

BENCHMARK_MAIN();
