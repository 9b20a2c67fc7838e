#pragma once

// Histories under Gaussian noise, weighed on a device. With precision p, an outcome y has the log
// density  y . p^2 c  -  y^2 . p^2 / 2  -  (|p c|^2 / 2 - sum log p)  under the prediction c, up to
// a constant. So a history's is one inner product: of its sums of y, y^2 and 1 for each action, and
// of numbers that depend on the latent alone. The device sums the exponentials of such products.

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include <infolith/detail/device/device.hpp>
#include <infolith/detail/policy/histories.hpp>
#include <infolith/detail/policy/inner_sums.hpp>

namespace infolith::detail {

/// Whether the actions repeat enough to repay the products, which grow with their number.
[[nodiscard]] inline bool suits_a_device(const Histories& histories) {
  constexpr Index most_distinct = 128;
  constexpr Index least_uses = 4;
  return histories.actions().front().channel->is_gaussian() &&
         std::ssize(histories.actions()) <= std::min(most_distinct, histories.steps() / least_uses);
}

class HistoryProducts {
 public:
  /// `predictions` has those of the same latents for each action.
  HistoryProducts(const Histories& histories, const std::vector<Stored>& predictions) {
    Index rows = 0;
    for (Index action = 0; action < std::ssize(predictions); ++action) {
      const Channel& channel = *at(histories.actions(), action).channel;
      const GaussPoints& points =
          points_.emplace_back(gauss_points(as_gaussian(channel), *at(predictions, action)));
      first_rows_.push_back(rows);
      rows += 1 + points.centres.rows() + points.precisions.rows();
    }
    latents_.resize(rows, predictions.front()->size());
    for (Index k = 0; k < latents_.cols(); ++k) {
      write_latent(k);
    }
    steps_.setZero(rows, histories.steps());
    offsets_.setZero(histories.steps());
    Index column = 0;
    for (const Histories::History& history : histories.all()) {
      for (const Histories::Step& step : history.steps) {
        if (&step != history.steps.data()) {
          std::copy_n(&steps_(0, column - 1), rows, &steps_(0, column));
          offsets_[column] = offsets_[column - 1];
        }
        add_outcome(step, column++);
      }
      squares_ = std::max(squares_, -offsets_[column - 1]);
      longest_ = std::max(longest_, std::ssize(history.steps));
    }
  }

  /// Whether what cancels in a product leaves it right to a millionth of a nat.
  [[nodiscard]] bool is_accurate() const {
    constexpr double most_squares = 1e8;
    return std::isfinite(latents_.sum()) && squares_ < most_squares &&
           scaled_squares_ * static_cast<double>(longest_) < most_squares;
  }

  /// For each step of each history, with weights of 1.
  [[nodiscard]] std::vector<InnerSums> sums(const device::Device& device) const {
    const std::vector<double> biases(to_size(latents_.cols()));
    const GaussCentres<double> centres{latents_.rows(), latents_.data(), biases.data()};
    const auto powers = device.store(GaussForm::product, centres, {latents_.cols()})
                            ->sums(steps_.data(), steps_.cols(), true);
    std::vector<InnerSums> result;
    for (Index k = 0; k < steps_.cols(); ++k) {
      const auto& [peak, sum, moment] = at(powers, k);
      const double top = std::numbers::ln2 * peak + offsets_[k];
      result.push_back({top + std::log(sum), top + std::numbers::ln2 * moment / sum});
    }
    return result;
  }

 private:
  /// For each action: the term that goes with 1, those with y, and if the noise varies those with
  /// y^2.
  void write_latent(Index k) {
    double* row = &latents_(0, k);
    for (const auto& [centres, precisions, origin] : points_) {
      const Index outputs = centres.rows();
      const bool varies = precisions.size() > 0;
      double squares = 0;
      for (Index i = 0; i < outputs; ++i) {
        const double weight = varies ? precisions(i, k) * precisions(i, k) : 1;
        row[1 + i] = weight * centres(i, k);
        squares += row[1 + i] * centres(i, k);
        if (varies) {
          row[1 + outputs + i] = -weight / 2;
        }
      }
      row[0] = -squares / 2;
      if (varies) {
        row[0] += log_of_product(&precisions(0, k), outputs);
        scaled_squares_ = std::max(scaled_squares_, squares);
      }
      row += 1 + outputs + precisions.rows();
    }
  }

  /// The device's exponents are to base 2.
  void add_outcome(const Histories::Step& step, Index column) {
    const GaussianChannel& channel = as_gaussian(*step.seen->channel);
    const Columns y =
        standardised(channel, numbers_of(*step.seen->outcome), at(points_, step.action).origin);
    const Index outputs = y.rows();
    double* row = &steps_(at(first_rows_, step.action), column);
    row[0] += std::numbers::log2e;
    for (Index i = 0; i < outputs; ++i) {
      row[1 + i] += std::numbers::log2e * y(i, 0);
      if (channel.noise == nullptr) {
        row[1 + outputs + i] += std::numbers::log2e * y(i, 0) * y(i, 0);
      } else {
        offsets_[column] -= y(i, 0) * y(i, 0) / 2;
      }
    }
    offsets_[column] += channel.log_slope + channel.log_normaliser(outputs);
  }

  std::vector<GaussPoints> points_;  // for each action
  Indices first_rows_;
  Columns latents_;
  Columns steps_;              // the sums of a history so far
  Eigen::ArrayXd offsets_;     // what no latent changes
  double squares_ = 0;         // the most of any history, in units of constant noise
  double scaled_squares_ = 0;  // the most of any prediction, in units of varying noise
  Index longest_ = 0;
};

}  // namespace infolith::detail
