#pragma once

#include <infolith/detail/regression/data/data.hpp>
#include <infolith/regression/cross_products.hpp>

namespace infolith::detail::regression {

struct CrossProductsAccess {
  [[nodiscard]] static Moments moments_about(const CrossProducts& sums, const Vector& origin) {
    Moments moments = sums.moments_;
    move_origin(moments, origin - sums.origin_);
    return moments;
  }

  [[nodiscard]] static Spreads spreads_of(const CrossProducts& sums, bool intercept) {
    const Moments& raw = sums.moments_;
    Vector mean = Vector::Zero(raw.sums.size());
    if (intercept) {
      mean = sums.origin_ + raw.sums / raw.weight;
    }
    const Moments centred = moments_about(sums, mean);
    Vector spread(mean.size());
    for (Index column = 0; column < mean.size(); ++column) {
      const double squares = centred.products(column, column);
      const bool cancelled = squares <= 1e-13 * raw.products(column, column);
      const double root = cancelled ? 0 : std::sqrt(squares / raw.weight);
      spread(column) = is_rounding(root, mean(column)) ? 0 : root;
    }
    return {std::move(mean), std::move(spread)};
  }
};

/// Each column's correlations with two fixed random mixtures of the columns.
[[nodiscard]] inline Matrix fingerprints_of(Gram& gram) {
  const Indices all = indices_of({0, gram.diagonal.size()});
  const Vector units = Spreads{{}, gram.diagonal.cwiseSqrt()}.factors(true);
  Matrix fingerprints(2, units.size());
  Rng rng{0};
  for (Index probe = 0; probe < 2; ++probe) {
    const Vector weights = normal_vector(units.size(), rng).cwiseProduct(units);
    fingerprints.row(probe) = gram.times({{all, weights}}, {}).front().cwiseProduct(units);
  }
  return fingerprints;
}

/// Several `parts` are the folds. The result refers to them.
[[nodiscard]] inline Data data_of(const Checks& check, std::span<const CrossProducts> parts,
                                  const RegressionOptions& options) {
  check.that(!parts.empty(), "there must be at least one CrossProducts");
  check.that(options.weights.size() == 0 && options.row_groups.empty() && !options.folds,
             "weights, folds and row_groups need the rows: pass weights to CrossProducts::add, ",
             "and one CrossProducts for each fold");
  check.that(parts.size() > 1 || options.size_rule != SizeRule::one_standard_error,
             "SizeRule::one_standard_error needs one CrossProducts for each fold");
  const Index count = parts.front().columns();
  const Index responses = parts.front().responses();
  CrossProducts sums{count, responses};
  for (const CrossProducts& part : parts) {
    check.at_least("the number of rows in each CrossProducts", part.rows(), 1);
    sums.add(part);
  }
  const Spreads all = CrossProductsAccess::spreads_of(sums, options.intercept);
  Data data;
  data.columns = {all.mean.head(count), all.spread.head(count)};
  data.responses = {all.mean.tail(responses), all.spread.tail(responses)};
  Vector factors = all.factors(true);
  factors.head(count) = data.columns.factors(options.standardise);
  const auto standardised = [mean = all.mean, factors](const CrossProducts& part) {
    Moments moments = CrossProductsAccess::moments_about(part, mean);
    rescale(moments, factors);
    return moments;
  };
  Moments whole = standardised(sums);
  data.gram = gram_of(whole, count);
  data.fingerprints = fingerprints_of(*data.gram);
  data.fold_count = parts.size() > 1 && cross_validates(options) ? std::ssize(parts) : 0;
  data.folds_per_partition = data.fold_count;
  data.fold = [=, whole = std::move(whole), intercept = options.intercept,
               standardise = options.standardise](Index fold) {
    return fold_of_moments(whole, standardised(at(parts, fold)), count, intercept, standardise);
  };
  return data;
}

}  // namespace infolith::detail::regression
