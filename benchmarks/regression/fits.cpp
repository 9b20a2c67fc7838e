// Whole calls on the driver's data, and the pass over X beside the machine's limits.
// With the first argument "study", a single fit instead; see study.hpp.

#include <benchmark/benchmark.h>

#include <infolith/detail/regression/data/kernels.hpp>
#include <infolith/regression/sparse_regression.hpp>

#include "regression/study.hpp"

namespace il = infolith;
namespace core = il::detail::regression;

namespace {

const Eigen::MatrixXd& table() {
  static const Eigen::MatrixXd x = bench::load("x");
  return x;
}

template <class X>
void time_fit(benchmark::State& state, const X& x, const il::RegressionOptions& options) {
  const Eigen::VectorXd y = bench::load("y");
  il::RegressionFit fit;
  for (auto _ : state) {
    fit = il::sparse_regression(x, y, options);
  }
  bench::save("coefficients", fit.coefficients);
}

il::Index size() { return static_cast<il::Index>(bench::load("size")(0, 0)); }

/// The least-squares limit, in which the peers solve the same problem.
il::RegressionOptions fixed() {
  return {.support_size = size(),
          .noise_variance = 1e-3,
          .prior_precision = 1e-3,
          .search = il::Search::greedy};
}

void greedy(benchmark::State& state) { time_fit(state, table(), fixed()); }
void sized(benchmark::State& state) { time_fit(state, table(), {.support_size = size()}); }

void automatic(benchmark::State& state) { time_fit(state, table(), {}); }

void row_major(benchmark::State& state) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  time_fit(state, RowMajor(table()), {.support_size = size()});
}

il::Executor threads() { return il::detail::for_this_file(il::RegressionOptions{}).executor; }

void first_pass(benchmark::State& state) {
  const core::StridedDesign<double> design(table(), threads());
  const core::Matrix probes = core::Matrix::Ones(design.rows(), core::probe_count);
  for (auto _ : state) {
    benchmark::DoNotOptimize(design.summarise(probes, 0));
  }
}

void product_pass(benchmark::State& state) {
  const core::StridedDesign<double> design(table(), threads());
  const il::detail::Indices rows = il::detail::indices_of({0, design.rows()});
  const core::Matrix vectors = core::Matrix::Ones(design.rows(), core::panel_width);
  const core::Vector factors = core::Vector::Ones(design.columns());
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        core::written_vectors(vectors.cols(), design.columns(), [&](core::Targets targets) {
          design.multiply({rows, vectors, {}, core::span_of(factors)}, targets);
        }));
  }
  state.counters["width"] = core::panel_width;
}

/// Only reads X, along four streams in each thread.
void memory_limit(benchmark::State& state) {
  const Eigen::MatrixXd& x = table();
  const il::Index quarter = x.size() / 256;
  for (auto _ : state) {
    benchmark::DoNotOptimize(il::Executor{}.map(64, [&](il::Index part) {
      const auto stream = [&](il::Index index) {
        return Eigen::Map<const Eigen::VectorXd>(x.data() + (4 * part + index) * quarter, quarter);
      };
      return (stream(0) + stream(1) + stream(2) + stream(3)).sum();
    }));
  }
}

}  // namespace

BENCHMARK(greedy)->UseRealTime();
BENCHMARK(sized)->UseRealTime();
BENCHMARK(automatic)->UseRealTime();
BENCHMARK(row_major)->UseRealTime();
BENCHMARK(first_pass)->UseRealTime();
BENCHMARK(product_pass)->UseRealTime();
BENCHMARK(memory_limit)->UseRealTime();

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "study") {
    bench::run_study({argv + 2, argv + argc});
  } else {
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
  }
}
