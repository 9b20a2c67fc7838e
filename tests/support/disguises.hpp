#pragma once

// Maps that change how a problem looks and keep its information.

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <boost/math/special_functions/erf.hpp>

#include <infolith/model.hpp>

namespace infolith::test {

/// Generated problems are small, so their models need not allocate.
using Short = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::ColMajor, 16, 1>;

inline double log_uniform(double low, double high, Rng& rng) {
  return low * std::pow(high / low, rng.uniform());
}

inline double log_bell(double z) { return -0.5 * (z * z + std::log(2 * std::numbers::pi)); }

inline double bell_quantile(double u) {
  using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * u, Plain{});
}

inline Short times(const Eigen::MatrixXd& matrix, const Short& vector) {
  Short product = Short::Zero(matrix.rows());
  for (Index k = 0; k < matrix.cols(); ++k) {
    for (Index row = 0; row < matrix.rows(); ++row) {
      product[row] += matrix(row, k) * vector[k];
    }
  }
  return product;
}

/// A monotone map of a standard normal number. `mirrored` is `exponential` with a random sign.
struct Warp {
  enum Kind { none, exponential, heavy, uniform, mirrored };
  Kind kind = none;
  double strength = 1;

  [[nodiscard]] double operator()(double z) const {
    switch (kind) {
      case none:
        return z;
      case heavy:
        return std::sinh(strength * z);
      case uniform:
        return 0.5 * std::erfc(-z / std::numbers::sqrt2);
      default:
        return std::exp(strength * z);
    }
  }

  /// Not finite outside the map's range.
  [[nodiscard]] double inverse(double v) const {
    switch (kind) {
      case none:
        return v;
      case heavy:
        return std::asinh(v) / strength;
      case uniform:
        return v > 0 && v < 1 ? bell_quantile(v) : std::nan("");
      default:
        return std::log(kind == mirrored ? std::abs(v) : v) / strength;
    }
  }

  /// What the map takes off a log density at z.
  [[nodiscard]] double log_stretch(double z) const {
    switch (kind) {
      case none:
        return 0;
      case heavy:
        return std::log(strength * std::cosh(strength * z));
      case uniform:
        return log_bell(z);
      default:
        return strength * z + std::log(kind == mirrored ? 2 * strength : strength);
    }
  }
};

/// offset + matrix * v, with units from 1e-6 to 1e6 and offsets of up to a thousand units.
struct Affine {
  Affine() = default;

  /// A rotated map also stretches some directions thirty times as much as others.
  Affine(Index size, bool rescaled, bool rotated, Rng& rng)
      : offset(Short::Zero(size)),
        matrix(Eigen::MatrixXd::Identity(size, size)),
        inverse_matrix(matrix) {
    const auto rescale = [&](Index row, double unit) {
      matrix.row(row) *= unit;
      inverse_matrix.col(row) /= unit;
      log_stretch += std::log(unit);
    };
    for (Index row = 0; rotated && row < size; ++row) {
      rescale(row, log_uniform(1, 30, rng));
    }
    for (Index a = 0; rotated && a < size; ++a) {
      for (Index b = 0; b < a; ++b) {
        rotate(a, b, 2 * std::numbers::pi * rng.uniform());
      }
    }
    for (Index row = 0; rescaled && row < size; ++row) {
      const double unit = log_uniform(1e-6, 1e6, rng);
      rescale(row, unit);
      offset[row] = rng.uniform() < 0.5 ? 0 : unit * log_uniform(1, 1000, rng);
    }
  }

  [[nodiscard]] Short operator()(const Short& v) const { return offset + times(matrix, v); }
  [[nodiscard]] Short inverse(const Short& x) const { return times(inverse_matrix, x - offset); }

  Short offset;
  Eigen::MatrixXd matrix;
  Eigen::MatrixXd inverse_matrix;
  double log_stretch = 0;

 private:
  void rotate(Index a, Index b, double angle) {
    const auto turn = [&](double& first, double& second) {
      const double turned = std::cos(angle) * first - std::sin(angle) * second;
      second = std::sin(angle) * first + std::cos(angle) * second;
      first = turned;
    };
    for (Index k = 0; k < matrix.rows(); ++k) {
      turn(matrix(a, k), matrix(b, k));
      turn(inverse_matrix(k, a), inverse_matrix(k, b));
    }
  }
};

/// Independent standard normals z, each warped, and then mapped together.
struct DisguisedPrior {
  std::vector<Warp> warps;
  Affine map;

  [[nodiscard]] Index size() const { return std::ssize(warps); }

  /// Bit k of `signs` mirrors coordinate k, if its warp allows that.
  [[nodiscard]] Eigen::VectorXd latent(Short z, std::uint64_t signs) const {
    for (std::size_t k = 0; k < warps.size(); ++k) {
      double& v = z[static_cast<Index>(k)];
      v = warps[k](v) * (warps[k].kind == Warp::mirrored && (signs >> k) % 2 == 1 ? -1 : 1);
    }
    return map(z);
  }

  /// The z of a latent. It is not finite outside the support, so no model works there.
  [[nodiscard]] Short standard(const Eigen::VectorXd& x) const {
    Short z = map.inverse(x);
    for (Index k = 0; k < size(); ++k) {
      z[k] = detail::at(warps, k).inverse(z[k]);
    }
    return z;
  }

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    Short z(size());
    for (double& entry : z) {
      entry = rng.normal();
    }
    return latent(z, rng());
  }

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    const Short z = standard(x);
    double sum = -map.log_stretch;
    for (Index k = 0; k < size(); ++k) {
      sum += log_bell(z[k]) - detail::at(warps, k).log_stretch(z[k]);
    }
    return std::isfinite(sum) ? sum : -detail::infinity;
  }

  [[nodiscard]] Index uniform_count() const { return size() + 1; }

  [[nodiscard]] Eigen::VectorXd from_uniforms(std::span<const double> u) const {
    Short z(size());
    std::transform(u.begin(), u.end() - 1, z.data(), bell_quantile);
    return latent(z, static_cast<std::uint64_t>(std::ldexp(u.back(), static_cast<int>(size()))));
  }
};

}  // namespace infolith::test
