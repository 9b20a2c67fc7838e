#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include <infolith/detail/density/gauss_transform.hpp>
#include <infolith/detail/problem/channel.hpp>
#include <infolith/model/gaussian_likelihood.hpp>

namespace infolith::detail {

/// A sum of exponentials that takes its logarithms in runs, and exponentiates them in SIMD.
class RunningExpSum {
 public:
  /// Adds exp(term(j)) for each j of the chunk, and returns that part of the sum, relative to the
  /// `peak()` that then holds. It is NaN if a term is NaN or +infinity.
  template <class Term>
  double add(Chunk chunk, const Term& term) {
    constexpr Index lanes = simd_lanes<double>;
    std::array<double, 256> logs;
    double sum = 0;
    const Chunks runs{chunk.size, std::ssize(logs)};
    for (Index run = 0; run < runs.count(); ++run) {
      const auto [offset, size] = runs[run];
      for (Index j = 0; j < size; ++j) {
        at(logs, j) = term(chunk.begin + offset + j);
      }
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

/// The weighted densities p(y | prediction_j) of stored predictions, summed in blocks, for any
/// likelihood. Log weights are finite, or absent for weights of 1.
template <class Channel>
class GenericMixture {
 public:
  GenericMixture(const Channel& channel, std::vector<typename Channel::Prediction> predictions,
                 Eigen::ArrayXd log_weights = {}, Index blocks = 1)
      : channel_(channel),
        predictions_(std::move(predictions)),
        log_weights_(std::move(log_weights)),
        blocks_(blocks) {}

  [[nodiscard]] BlockSums sums(const std::vector<typename Channel::Outcome>& outcomes) const {
    const Index count = std::ssize(outcomes);
    BlockSums result{Eigen::ArrayXd(count), Eigen::ArrayXXd(count, blocks_)};
    const auto& family = channel_.family();
    const bool weighted = log_weights_.size() > 0;
    for (Index row = 0; row < count; ++row) {
      const auto& y = at(outcomes, row);
      // Unchecked, so that the compiler can vectorise a simple density.
      const auto plain = [&](Index j) -> double {
        return family.log_density(y, at(predictions_, j));
      };
      const auto with_weight = [&](Index j) { return plain(j) + log_weights_[j]; };
      RunningExpSum running;
      for (Index block = 0; block < blocks_; ++block) {
        const double earlier_peak = running.peak();
        const Chunk members = block_of(std::ssize(predictions_), blocks_, block);
        result.sums(row, block) =
            weighted ? running.add(members, with_weight) : running.add(members, plain);
        if (std::isnan(result.sums(row, block))) [[unlikely]] {
          for (const auto& prediction : predictions_) {
            std::ignore = channel_.log_density(y, prediction);  // throws, naming the fault
          }
        }
        if (block > 0 && running.peak() > earlier_peak) {
          result.sums.row(row).head(block) *= std::exp(earlier_peak - running.peak());
        }
      }
      result.shift[row] = running.peak();
    }
    return result;
  }

 private:
  Channel channel_;
  std::vector<typename Channel::Prediction> predictions_;
  Eigen::ArrayXd log_weights_;
  Index blocks_;
};

/// Numbers or vectors as the columns of a matrix, less `origin`.
template <class Item>
[[nodiscard]] PointColumns<double> centred_columns(std::string_view function,
                                                   const std::vector<Item>& items,
                                                   const Eigen::VectorXd& origin) {
  PointColumns<double> columns(origin.size(), std::ssize(items));
  for (Index j = 0; j < columns.cols(); ++j) {
    const auto& item = as_column(at(items, j));
    Checks{function}.size("every prediction", item.size(), origin.size());
    columns.col(j) = item - origin;
  }
  return columns;
}

/// The same sums for Gaussian noise, by the Gauss transform.
template <class Channel>
class GaussianMixture {
  static constexpr bool varying = is_varying_gaussian<typename Channel::Family>;
  using Predictions = std::vector<typename Channel::Prediction>;

 public:
  GaussianMixture(const Channel& channel, const Predictions& predictions,
                  const Eigen::ArrayXd& log_weights = {}, Index blocks = 1)
      : channel_(channel),
        origin_(middle_of(predictions)),
        transform_(prepare(predictions, log_weights, blocks)) {}

  [[nodiscard]] BlockSums sums(const std::vector<typename Channel::Outcome>& outcomes) const {
    BlockSums result = transform_(standardised(outcomes));
    result.shift += log_scale_;
    return result;
  }

 private:
  /// The coordinate-wise median of up to 31 predictions. Unlike a mean, it stays among the bulk.
  [[nodiscard]] Eigen::VectorXd middle_of(const Predictions& predictions) const {
    const Index length = as_column(predictions.front()).size();
    Checks{channel_.function()}.at_least("the length of a prediction", length, 1);
    const Index count = std::min<Index>(std::ssize(predictions), 31);
    Predictions some;
    for (Index look = 0; look < count; ++look) {
      some.push_back(at(predictions, look * std::ssize(predictions) / count));
    }
    PointColumns<double> values =
        centred_columns(channel_.function(), some, Eigen::VectorXd::Zero(length)).transpose();
    for (Index k = 0; k < length; ++k) {
      std::nth_element(&values(0, k), &values(count / 2, k), &values(0, k) + count);
    }
    return values.row(count / 2).transpose();
  }

  [[nodiscard]] PointColumns<double> standardised(const Predictions& points) const {
    PointColumns<double> columns = centred_columns(channel_.function(), points, origin_);
    if constexpr (!varying) {
      channel_.family().whiten_columns(columns);
    }
    return columns;
  }

  [[nodiscard]] GaussTransform<varying> prepare(const Predictions& predictions,
                                                const Eigen::ArrayXd& log_weights, Index blocks) {
    const PointColumns<double> centres = standardised(predictions);
    Eigen::ArrayXd biases = Eigen::ArrayXd::Zero(centres.cols());
    biases.head(log_weights.size()) = log_weights;
    PointColumns<double> precisions(varying ? centres.rows() : 0, centres.cols());
    if constexpr (varying) {
      for (Index j = 0; j < centres.cols(); ++j) {
        precisions.col(j) = channel_.family().deviations(at(predictions, j)).cwiseInverse();
        biases[j] += precisions.col(j).array().log().sum();
      }
      log_scale_ = -0.5 * log_two_pi * static_cast<double>(centres.rows());
    } else {
      log_scale_ = channel_.family().log_normaliser(centres.rows());
    }
    return {centres, precisions, biases, blocks};
  }

  Channel channel_;
  Eigen::VectorXd origin_;
  double log_scale_ = 0;
  GaussTransform<varying> transform_;
};

/// The faster of the two mixtures that a channel admits. Both are serial and thread-safe.
template <class Channel>
using Mixture = std::conditional_t<GaussianFamily<typename Channel::Family>,
                                   GaussianMixture<Channel>, GenericMixture<Channel>>;

}  // namespace infolith::detail
