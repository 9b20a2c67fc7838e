#pragma once

#include <infolith/core/random.hpp>

namespace infolith::detail {

/// A view of finite values, with weights that sum to 1 or with none. Its summaries neither overflow
/// nor underflow, so they work with standard deviations and never with variances.
struct Sample {
  std::span<const double> values;
  std::span<const double> weights{};

  [[nodiscard]] Index size() const { return std::ssize(values); }
  [[nodiscard]] auto x() const { return Eigen::ArrayXd::Map(values.data(), size()); }
  [[nodiscard]] auto w() const { return Eigen::ArrayXd::Map(weights.data(), std::ssize(weights)); }

  [[nodiscard]] double effective_size() const {
    return weights.empty() ? static_cast<double>(size()) : 1 / w().square().sum();
  }

  [[nodiscard]] double mean() const {
    return weights.empty() ? (x() * (1 / effective_size())).sum() : (x() * w()).sum();
  }

  /// The square root of the unbiased variance; 0 for one value.
  [[nodiscard]] double deviation() const {
    const double n = effective_size();
    const double centre = std::clamp(mean(), x().minCoeff(), x().maxCoeff());
    const auto halves = 0.5 * x() - 0.5 * centre;
    const double largest = halves.abs().maxCoeff();
    if (largest == 0 || n <= 1) {
      return 0;
    }
    const auto squares = (halves / largest).square();
    const double share = weights.empty() ? squares.mean() : (squares * w()).sum();
    return largest * std::sqrt(share * n / (n - 1)) * 2;
  }
};

/// The values of positive weight, and their weights scaled to sum to 1.
class WeightedValues {
 public:
  void add(double value, double weight) {
    if (weight > 0) {
      values_.push_back(value);
      weights_.push_back(weight);
    }
  }

  [[nodiscard]] Sample sample() {
    auto weights = Eigen::ArrayXd::Map(weights_.data(), std::ssize(weights_));
    weights /= weights.maxCoeff();
    weights /= std::reduce(weights_.begin(), weights_.end());  // whatever their address
    return {values_, weights_};
  }

 private:
  std::vector<double> values_;
  std::vector<double> weights_;
};

[[nodiscard]] inline Sample checked_sample(const Checks& check,
                                           const Eigen::Ref<const Eigen::VectorXd>& values) {
  check.that(values.size() > 0, "values must not be empty");
  check.all_finite("values", values);
  return {{values.data(), to_size(values.size())}};
}

[[nodiscard]] inline WeightedValues checked_weighted(const Checks& check,
                                                     const Eigen::Ref<const Eigen::VectorXd>& x,
                                                     const Eigen::Ref<const Eigen::VectorXd>& w) {
  check.size("weights", w.size(), checked_sample(check, x).size());
  check.weights("weights", w);
  WeightedValues weighted;
  for (Index k = 0; k < x.size(); ++k) {
    weighted.add(x[k], w[k]);
  }
  return weighted;
}

/// The root of the median variance of 10 blocks, which one outlier cannot inflate. A fixed shuffle
/// assigns the blocks, so that sorted input does no harm. Falls back on the sample's deviation if
/// that median is 0. Fewer than 30 values make fewer blocks.
[[nodiscard]] inline double robust_deviation(const Sample& sample) {
  const Index blocks = std::clamp<Index>(sample.size() / 3, 1, 10);
  std::vector<unsigned char> block_of(sample.values.size());
  for (Index k = 0; k < sample.size(); ++k) {
    at(block_of, k) = static_cast<unsigned char>(k % blocks);
  }
  Rng fixed{0};
  shuffle(block_of, fixed);

  std::vector<WeightedValues> members(to_size(blocks));
  for (std::size_t k = 0; k < block_of.size(); ++k) {
    members[block_of[k]].add(sample.values[k], sample.weights.empty() ? 1 : sample.weights[k]);
  }
  std::vector<double> deviations(members.size());
  std::transform(members.begin(), members.end(), deviations.begin(),
                 [](WeightedValues& block) { return block.sample().deviation(); });
  std::sort(deviations.begin(), deviations.end());
  const double median = std::hypot(std::sqrt(0.5) * at(deviations, (blocks - 1) / 2),
                                   std::sqrt(0.5) * at(deviations, blocks / 2));
  return median > 0 ? median : sample.deviation();
}

}  // namespace infolith::detail
