#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/device_transform.hpp>
#include <infolith/detail/density/gauss_transform.hpp>
#include <infolith/detail/density/mixture.hpp>

namespace infolith::detail {

/// A sum of exponentials that takes its logarithms in runs, and exponentiates them in SIMD.
class RunningExpSum {
 public:
  /// Adds the terms whose logarithms `write(run, logs)` gives for the runs of a chunk, and returns
  /// that part of the sum, relative to the `peak()` that then holds. It is NaN if a logarithm is
  /// NaN or +infinity.
  template <class Write>
  double add(Chunk chunk, const Write& write) {
    constexpr Index lanes = simd_lanes<double>;
    std::array<double, 256> logs;  // they stay in the L1 cache
    double sum = 0;
    const Chunks runs{chunk.size, std::ssize(logs)};
    for (Index run = 0; run < runs.count(); ++run) {
      const auto [offset, size] = runs[run];
      write(Chunk{chunk.begin + offset, size}, logs.data());
      const auto run_logs = Eigen::ArrayXd::Map(logs.data(), size);
      const double top = std::isnan(run_logs.sum()) ? infinity : run_logs.maxCoeff();
      if (top == infinity) {
        return std::numeric_limits<double>::quiet_NaN();
      }
      if (top > peak_) {
        sum *= std::exp(peak_ - top);
        peak_ = top;
      }
      if (top > -infinity) {
        std::fill(logs.begin() + size, logs.begin() + (size + lanes - 1) / lanes * lanes,
                  -infinity);
        SimdVector<double> sums{};
        for (Index j = 0; j < size; j += lanes) {
          sums += simd_exp2<double>((simd_load(&at(logs, j)) - peak_) * std::numbers::log2e);
        }
        for (Index lane = 0; lane < lanes; ++lane) {
          sum += sums[lane];
        }
      }
    }
    return sum;
  }

  [[nodiscard]] double peak() const { return peak_; }

 private:
  double peak_ = -infinity;
};

INFOLITH_ENGINE double log_total(const Eigen::ArrayXd& logs) {
  RunningExpSum running;
  const double sum = running.add({0, logs.size()}, [&](Chunk run, double* copy) {
    std::copy_n(&logs[run.begin], run.size, copy);
  });
  return running.peak() + std::log(sum);
}

INFOLITH_ENGINE Mixture direct_mixture(const Channel& channel, Stored predictions,
                                       Eigen::ArrayXd log_weights, Index blocks) {
  return [&channel, predictions = std::move(predictions), log_weights = std::move(log_weights),
          blocks](const Store& outcomes) {
    BlockSums result{Eigen::ArrayXd(outcomes.size()), Eigen::ArrayXXd(outcomes.size(), blocks)};
    for (Index row = 0; row < outcomes.size(); ++row) {
      const auto write = [&](Chunk run, double* logs) {
        channel.log_densities(outcomes, row, *predictions, run, logs);
        for (Index k = 0; log_weights.size() > 0 && k < run.size; ++k) {
          logs[k] += log_weights[run.begin + k];
        }
      };
      RunningExpSum running;
      for (Index block = 0; block < blocks; ++block) {
        const double earlier_peak = running.peak();
        result.sums(row, block) = running.add(block_of(predictions->size(), blocks, block), write);
        if (std::isnan(result.sums(row, block))) [[unlikely]] {
          std::ignore =
              log_densities(channel, outcomes, row, *predictions);  // throws, naming the fault
        }
        for (Index earlier = 0; earlier < block && running.peak() > earlier_peak; ++earlier) {
          result.sums(row, earlier) *= std::exp(earlier_peak - running.peak());
        }
      }
      result.shift[row] = running.peak();
    }
    return result;
  };
}

/// The coordinate-wise median of a few columns. Unlike a mean, it stays among the bulk.
[[nodiscard]] inline Eigen::VectorXd middle_of(const Columns& points) {
  std::vector<double> values(to_size(std::min<Index>(points.cols(), 31)));
  const Index count = std::ssize(values);
  Eigen::VectorXd middle(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    for (Index look = 0; look < count; ++look) {
      at(values, look) = points(row, look * points.cols() / count);
    }
    std::nth_element(values.begin(), values.begin() + count / 2, values.end());
    middle[row] = at(values, count / 2);
  }
  return middle;
}

INFOLITH_ENGINE Columns standardised(const GaussianChannel& channel, const Columns& points,
                                     const Eigen::VectorXd& origin) {
  channel.traits.check.size("every prediction", points.rows(), origin.size());
  Columns result(points.rows(), points.cols());
  for (Index k = 0; k < points.cols(); ++k) {
    for (Index row = 0; row < points.rows(); ++row) {
      result(row, k) = points(row, k) - origin[row];
    }
  }
  if (channel.noise != nullptr) {
    channel.noise->whiten(result.data(), result.rows(), result.cols());
  }
  return result;
}

INFOLITH_ENGINE GaussPoints gauss_points(const GaussianChannel& channel, const Store& predictions) {
  const Columns& moments = numbers_of(predictions);
  if (channel.noise != nullptr) {
    Eigen::VectorXd origin = middle_of(moments);
    return {standardised(channel, moments, origin), {}, std::move(origin)};
  }
  // Varying noise can be tiny near 0, where taking off any other origin would round it away.
  const Index outputs = channel.outputs(moments);
  return {moments.topRows(outputs), moments.bottomRows(outputs).cwiseInverse(),
          Eigen::VectorXd::Zero(outputs)};
}

INFOLITH_ENGINE GaussSums gauss_sums(const GaussPoints& points, const Eigen::ArrayXd& log_weights,
                                     Index blocks, const SharedDevice& device) {
  const Columns& precisions = points.precisions;
  Eigen::ArrayXd biases = log_weights;
  if (log_weights.size() == 0) {
    biases.setZero(points.centres.cols());
  }
  for (Index k = 0; precisions.size() > 0 && k < biases.size(); ++k) {
    biases[k] += log_of_product(&precisions(0, k), precisions.rows());
  }
  if (device && biases.size() >= DeviceTransform::least_centres) {
    return [transform = std::make_shared<const DeviceTransform>(
                device, points.centres, precisions, biases, blocks)](const Columns& outcomes,
                                                                     bool with_entropies) {
      return (*transform)(outcomes, with_entropies);
    };
  }
  return GaussTransform(points.centres, precisions, biases, blocks);
}

INFOLITH_ENGINE Mixture mixture_of(const Channel& channel, Stored predictions,
                                   Eigen::ArrayXd log_weights, Index blocks,
                                   const SharedDevice& device) {
  if (!channel.is_gaussian()) {
    return direct_mixture(channel, std::move(predictions), std::move(log_weights), blocks);
  }
  const GaussianChannel& gaussian = as_gaussian(channel);
  GaussPoints points = gauss_points(gaussian, *predictions);
  predictions.reset();
  const double log_scale = gaussian.log_normaliser(points.origin.size());
  return [&gaussian, sums = gauss_sums(points, log_weights, blocks, device), origin = points.origin,
          log_scale](const Store& outcomes) {
    BlockSums result = sums(standardised(gaussian, numbers_of(outcomes), origin), false);
    result.shift += log_scale;
    return result;
  };
}

}  // namespace infolith::detail
