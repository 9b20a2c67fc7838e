// Samples for the figure of Props. 1-3 of Zheng, Pacheco and Fisher, and for the robust mean's
// error on heavy tails. The argument names the study.

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <infolith/information/nested_information.hpp>
#include <infolith/robust.hpp>

#include "support/arrays.hpp"

namespace il = infolith;

namespace {

/// One row for each of `count` independent runs.
Eigen::MatrixXd replicate(il::Index count, const std::function<Eigen::VectorXd(il::Rng&)>& run) {
  const auto rows = il::Executor{}.map(count, [&](il::Index seed) {
    il::Rng rng = il::Rng::stream(1, seed);
    return run(rng);
  });
  Eigen::MatrixXd table(count, rows.front().size());
  for (il::Index row = 0; row < count; ++row) {
    table.row(row) = il::detail::at(rows, row);
  }
  return table;
}

/// Each row of "settings" is sd, N, M and a count of runs of x ~ N(0, 1) plus noise, with fresh
/// inner samples. A run gives Catoni's mean, the sample mean, the contrastive mean and the error.
void nested_runs() {
  const Eigen::MatrixXd settings = bench::load("settings");
  for (il::Index row = 0; row < settings.rows(); ++row) {
    const auto whole = [&](il::Index column) {
      return static_cast<il::Index>(settings(row, column));
    };
    const auto sensor =
        il::gaussian_likelihood([](double x, double) { return x; }, settings(row, 0));
    const auto run = [&](il::Rng& rng) -> Eigen::VectorXd {
      const auto estimate = [&](il::Average average) {
        il::Rng same = rng;
        return il::nested_information(boost::math::normal{}, sensor, 0.0, same,
                                      {.outer = whole(1),
                                       .inner = whole(2),
                                       .average = average,
                                       .inner_samples = il::InnerSamples::fresh});
      };
      const auto plain = estimate(il::Average::sample_mean);
      return Eigen::Vector4d(estimate(il::Average::catoni).nested, plain.nested, plain.contrastive,
                             plain.standard_error);
    };
    bench::save("runs" + std::to_string(row), replicate(whole(3), run));
  }
}

/// 200,000 samples of 200 values each: the robust mean, the sample mean and the interval.
void robust_runs() {
  const auto student = il::as_prior(boost::math::students_t(2.5));
  const std::vector<std::function<double(il::Rng&)>> draws{
      [&](il::Rng& rng) { return student.sample(rng); },
      [](il::Rng& rng) { return std::exp(1.5 * rng.normal()); },
      [](il::Rng& rng) { return std::pow(rng.uniform(), -1 / 2.2); },
      [](il::Rng& rng) { return rng.normal(); }};
  for (std::size_t kind = 0; kind < draws.size(); ++kind) {
    const auto run = [&](il::Rng& rng) -> Eigen::VectorXd {
      std::vector<double> values(200);
      std::generate(values.begin(), values.end(), [&] { return draws[kind](rng); });
      const il::RobustMean mean = il::robust_mean(values, {.confidence = 0.99});
      return Eigen::Vector4d(mean.value, mean.sample_mean, mean.lower, mean.upper);
    };
    bench::save("runs" + std::to_string(kind), replicate(200'000, run));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "robust") {
    robust_runs();
  } else {
    nested_runs();
  }
}
