#pragma once

#include <tuple>

#include <infolith/projection/gaussian.hpp>

namespace infolith {
namespace detail {

INFOLITH_ENGINE Eigen::VectorXd GaussianParts::covariance_times(const Eigen::VectorXd& x) const {
  Eigen::VectorXd result = Eigen::VectorXd::Zero(mean.size());
  if (form) {
    set_entries(result, free, form->covariance_times(entries_at(x, free)));
  }
  return result;
}

INFOLITH_ENGINE Projection<Gaussian> fix_coordinates(const Checks& check, const Gaussian& p,
                                                     const FixedCoordinates& fixed) {
  const GaussianParts& old = PartsAccess::of(p);
  const std::vector<Index> positions = old.positions();
  for (Index k = 0; k < fixed.values.size(); ++k) {
    const Index j = at(fixed.coordinates, k);
    check.that(at(positions, j) >= 0 || old.mean[j] == fixed.values[k], "coordinate ", j,
               " is already held at ", old.mean[j], ", so ", fixed.values[k], " is impossible");
  }
  Gaussian result = p;
  GaussianParts& parts = PartsAccess::of(result);
  set_entries(parts.mean, fixed.coordinates, fixed.values);
  const std::vector<bool> is_given = coordinate_mask(check, p.dimension(), fixed.coordinates);
  std::vector<Index> kept;
  std::vector<Index> given;
  for (const Index j : old.free) {
    (at(is_given, j) ? given : kept).push_back(at(positions, j));
  }
  std::erase_if(parts.free, [&](Index j) { return at(is_given, j); });
  if (given.empty()) {
    return {p, 0};
  }
  const Eigen::VectorXd offset = entries_at(Eigen::VectorXd(parts.mean - old.mean), old.free);
  if (kept.empty()) {
    parts.form = nullptr;
    return {std::move(result), -old.form->log_density(offset)};
  }
  const ConditionalForm conditional = old.form->given(check, kept, given, offset);
  set_entries(parts.mean, parts.free, entries_at(parts.mean, parts.free) + conditional.shift);
  parts.form = conditional.form;
  return {std::move(result), -conditional.log_marginal};
}

}  // namespace detail

INFOLITH_ENGINE Eigen::MatrixXd Gaussian::covariance(const std::vector<Index>& coordinates) const {
  std::ignore = detail::coordinate_mask(check, dimension(), coordinates);
  Eigen::MatrixXd result(std::ssize(coordinates), std::ssize(coordinates));
  for (Index k = 0; k < result.cols(); ++k) {
    const Index coordinate = detail::at(coordinates, k);
    result.col(k) = detail::entries_at(
        parts_.covariance_times(Eigen::VectorXd::Unit(dimension(), coordinate)), coordinates);
  }
  return result;
}

INFOLITH_ENGINE Eigen::VectorXd Gaussian::sample(Rng& rng) const {
  Eigen::VectorXd x = mean();
  if (parts_.form) {
    const Eigen::VectorXd z = detail::normal_vector(std::ssize(parts_.free), rng);
    detail::set_entries(x, parts_.free,
                        detail::entries_at(x, parts_.free) + parts_.form->from_standard(z));
  }
  return x;
}

INFOLITH_ENGINE double Gaussian::log_density(const Eigen::VectorXd& x) const {
  check.size("x", x.size(), dimension());
  Eigen::VectorXd offset = x - mean();
  const Eigen::VectorXd varying = detail::entries_at(offset, parts_.free);
  detail::set_entries(offset, parts_.free, Eigen::VectorXd::Zero(varying.size()));
  if (!offset.isZero(0)) {
    return -detail::infinity;
  }
  return parts_.form ? parts_.form->log_density(varying) : 0;
}

INFOLITH_ENGINE Gaussian Gaussian::with_mean(const Eigen::VectorXd& mean, Index rows,
                                             Index columns) {
  check.at_least("the size of mean", mean.size(), 1);
  check.all_finite("mean", mean);
  check.that(rows == mean.size() && columns == mean.size(), "the matrix must be ", mean.size(),
             " x ", mean.size(), ", but is ", rows, " x ", columns);
  return Gaussian(detail::GaussianParts{mean, detail::indices_of({0, mean.size()}), nullptr});
}

INFOLITH_ENGINE double kl_divergence(const Gaussian& q, const Gaussian& p) {
  detail::Checks{"kl_divergence"}.size("the mean of q", q.dimension(), p.dimension());
  const detail::GaussianParts& from = detail::PartsAccess::of(q);
  const detail::GaussianParts& to = detail::PartsAccess::of(p);
  if (from.free != to.free) {
    return detail::infinity;
  }
  double sum = q.log_density(q.mean()) - p.log_density(q.mean());
  const Index size = from.form == to.form ? 0 : std::ssize(from.free);
  for (Index j = 0; j < size; ++j) {  // half of tr(precision of p x covariance of q - I)
    const Eigen::VectorXd column = from.form->covariance_times(Eigen::VectorXd::Unit(size, j));
    sum += 0.5 * (to.form->precision_times(column)[j] - 1);
  }
  return std::max(sum, 0.0);
}

}  // namespace infolith
