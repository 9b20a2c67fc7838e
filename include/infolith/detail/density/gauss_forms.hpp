#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <type_traits>
#include <vector>

#include <infolith/detail/density/gauss_centres.hpp>
#include <infolith/detail/numeric/coordinates.hpp>

namespace infolith::detail {

/// Gaussian centres, in each form that keeps enough digits for some outcomes.
///
/// Near the origin the exponents are a matrix product in float; farther out, where that would
/// cancel, they are differences, in float and then in double. With precisions they are differences
/// too, in float while each centre is near the origin in units of its own noise.
class GaussForms {
 public:
  /// In these units the exponent to base 2 is minus the squared distance: sqrt(log2(e) / 2).
  static constexpr double unit = 0.84932180028801904272;

  GaussForms() = default;

  /// Of the centres in `order`. One that follows itself is padding, and adds nothing to a sum.
  GaussForms(const Columns& centres, const Columns& precisions, const Eigen::ArrayXd& biases,
             IndexSpan order)
      : positions_(columns_at(centres, order)),
        precisions_(columns_at(precisions, order)),
        biases_(std::ssize(order)) {
    positions_ *= unit;
    for (Index j = 0; j < biases_.size(); ++j) {
      const Index source = at(order, j);
      const bool padding = j > 0 && source == at(order, j - 1);
      biases_[j] = padding ? -infinity : std::numbers::log2e * biases[source];
    }
    is_scaled() ? prepare_affine_form() : prepare_single_forms();
  }

  [[nodiscard]] Index size() const { return biases_.size(); }
  [[nodiscard]] bool is_scaled() const { return precisions_.size() > 0; }
  [[nodiscard]] double bias(Index j) const { return biases_[j]; }
  [[nodiscard]] double position(Index axis, Index j) const { return positions_(axis, j); }
  [[nodiscard]] double precision(Index axis, Index j) const {
    return is_scaled() ? precisions_(axis, j) : 1;
  }

  /// Calls `use(form, centres)` with the fastest form that suits the `outcomes` at `columns`. The
  /// form comes as a std::integral_constant.
  template <class Use>
  void with_form_for(const Columns& outcomes, IndexSpan columns, const Use& use) const {
    double squares = 0;
    for (const Index column : columns) {
      squares = std::max(squares, outcomes.col(column).squaredNorm());
    }
    const double farthest = unit * std::sqrt(squares);
    const GaussCentres<double> exact{positions_.rows(), positions_.data(), biases_.data(),
                                     precisions_.data()};
    if (!products_.biases.empty() && farthest < product_reach()) {
      use(Form<GaussForm::product>{}, products_.view());
    } else if (!differences_.biases.empty() && farthest < largest_single_distance) {
      use(Form<GaussForm::difference>{}, differences_.view());
    } else if (!affine_.biases.empty() && farthest < affine_range) {
      use(Form<GaussForm::affine>{}, affine_.view());
    } else if (is_scaled()) {
      use(Form<GaussForm::scaled>{}, exact);
    } else {
      use(Form<GaussForm::difference>{}, exact);
    }
  }

  /// What a form leaves out of every exponent of one outcome.
  [[nodiscard]] static double offset(GaussForm form, const Columns& outcomes, Index column) {
    return form == GaussForm::product ? -unit * unit * outcomes.col(column).squaredNorm() : 0.0;
  }

  /// The shift of `BlockSums`, from an outcome's greatest exponent.
  [[nodiscard]] static double shift(double peak) {
    return peak > -1e300 ? std::numbers::ln2 * peak : -infinity;
  }

  /// Of the terms as shares of their sum. `moment` sums each term times its exponent.
  [[nodiscard]] static double entropy(double sum, double moment) {
    return std::log(sum) - std::numbers::ln2 * moment / sum;
  }

 private:
  template <GaussForm form>
  using Form = std::integral_constant<GaussForm, form>;

  /// Exponents up to this size round by less than 5e-5 nats in float.
  static constexpr double largest_single_exponent = 2000;
  /// So do the differences between nearby points within this distance of the origin.
  static constexpr double largest_single_distance = 200;
  /// With outcomes and precisions below this, no square overflows in float.
  static constexpr double affine_range = 1e9;

  struct SingleCentres {
    std::vector<float> positions;
    std::vector<float> biases;
    std::vector<float> precisions{};

    [[nodiscard]] GaussCentres<float> view() const {
      return {std::ssize(positions) / std::ssize(biases), positions.data(), biases.data(),
              precisions.data()};
    }
  };

  /// The centres in float, for each form that some outcomes may suit.
  void prepare_single_forms() {
    std::vector<double> squares(to_size(positions_.cols()));
    for (Index j = 0; j < positions_.cols(); ++j) {
      at(squares, j) = positions_.col(j).squaredNorm();
    }
    radius_ = std::sqrt(*std::max_element(squares.begin(), squares.end()));
    const auto convert = [&](SingleCentres& single, double factor, double square_share) {
      single = {std::vector<float>(to_size(positions_.size())), std::vector<float>(squares.size())};
      std::transform(positions_.data(), positions_.data() + positions_.size(),
                     single.positions.begin(),
                     [&](double c) { return static_cast<float>(factor * c); });
      std::transform(squares.begin(), squares.end(), biases_.data(), single.biases.begin(),
                     [&](double square, double bias) {
                       return static_cast<float>(bias - square_share * square);
                     });
    };
    if (product_reach() > 0) {
      convert(products_, 2, 1);  // -|y - c|^2 = y . 2c - |c|^2 - |y|^2
    }
    if (product_reach() < 2 * radius_ && radius_ < largest_single_distance) {
      convert(differences_, 1, 0);
    }
  }

  /// Each centre in float and in units of its own noise, unless one is too far out for that.
  void prepare_affine_form() {
    SingleCentres single;
    for (Index j = 0; j < positions_.cols(); ++j) {
      double farthest = 0;
      for (Index k = 0; k < positions_.rows(); ++k) {
        const double precision = precisions_(k, j);
        const double position = positions_(k, j) * precision;
        farthest = std::max(farthest, std::abs(position));
        if (!(farthest < largest_single_distance && precision < affine_range &&
              precision * affine_range > 1)) {
          return;
        }
        single.positions.push_back(static_cast<float>(position));
        single.precisions.push_back(static_cast<float>(precision));
      }
      single.biases.push_back(static_cast<float>(biases_[j]));
    }
    affine_ = std::move(single);
  }

  /// Outcomes within this distance of the origin suit the product form.
  [[nodiscard]] double product_reach() const {
    return (largest_single_exponent / (radius_ + 1) - radius_) / 2;
  }

  Columns positions_;
  Columns precisions_;
  Eigen::ArrayXd biases_;
  double radius_ = 0;
  SingleCentres products_;
  SingleCentres differences_;
  SingleCentres affine_;
};

}  // namespace infolith::detail
