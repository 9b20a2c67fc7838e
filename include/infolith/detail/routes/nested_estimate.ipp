#pragma once

// Turns the terms of `nested_information` into its estimate and its interval.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/routes/nested_terms.hpp>
#include <infolith/information/nested_information.hpp>

namespace infolith::detail {

[[nodiscard]] inline Eigen::ArrayXd join_terms(const std::vector<NestedTerms>& chunks,
                                               Eigen::ArrayXd NestedTerms::*member, Index count) {
  Eigen::ArrayXd all(count);
  Index done = 0;
  for (const NestedTerms& chunk : chunks) {
    all.segment(done, (chunk.*member).size()) = chunk.*member;
    done += (chunk.*member).size();
  }
  return all;
}

/// The variance that a shared inner set adds, from the jackknife columns `first` and `first` + 1.
///
/// The covariance between the two halves of the outer samples leaves out what their own variance
/// already holds. The estimate depends on the inner set only to second order, as E p(y | x) / p(y)
/// is 1 for every x, and a jackknife counts second-order variance twice.
[[nodiscard]] inline double inner_variance(const std::vector<NestedTerms>& chunks, Index first,
                                           Index outer) {
  const Index blocks = chunks.front().jackknife.rows();
  if (blocks == 0) {
    return 0;
  }
  Eigen::ArrayXd one = Eigen::ArrayXd::Zero(blocks);
  Eigen::ArrayXd other = one;
  for (const NestedTerms& chunk : chunks) {
    one += chunk.jackknife.col(first);
    other += chunk.jackknife.col(first + 1);
  }
  const double half = static_cast<double>(outer) / 2;
  const double covariance = ((one - one.mean()) * (other - other.mean())).mean() / (half * half);
  return std::max(0.0, covariance * static_cast<double>(blocks - 1) / 2);
}

/// The mean of terms drawn one to a stratum, with its error from neighbouring strata.
[[nodiscard]] inline Mean stratified_mean(const Eigen::ArrayXd& terms) {
  const Index n = terms.size();
  const double variance = 0.5 * (terms.tail(n - 1) - terms.head(n - 1)).square().mean();
  return {terms.mean(), std::sqrt(variance / static_cast<double>(n))};
}

/// `entropy` is that of a finite prior, whose terms are stratified and have no inner error.
[[nodiscard]] inline NestedInformation summarise_nested(const std::vector<NestedTerms>& chunks,
                                                        std::optional<double> entropy,
                                                        const NestedInformationOptions& options) {
  Eigen::ArrayXd terms = join_terms(chunks, &NestedTerms::contrastive, options.outer);
  Mean low = entropy ? stratified_mean(terms) : mean_of(terms);
  terms = join_terms(chunks, &NestedTerms::nested, options.outer);
  Mean high = entropy ? low : mean_of(terms);
  low.error = std::hypot(low.error, std::sqrt(inner_variance(chunks, 2, options.outer)));
  high.error = std::hypot(high.error, std::sqrt(inner_variance(chunks, 0, options.outer)));

  if (chunks.front().robust_nested.size() > 0) {
    terms = join_terms(chunks, &NestedTerms::robust_nested, options.outer);
  }
  NestedInformation result;
  result.nested = terms.mean();
  if (options.average == Average::catoni && std::isfinite(result.nested)) {
    result.nested = paper_catoni_mean(terms);
  }
  result.contrastive = low.value;
  result.inner_too_small = std::max(high.value, result.nested) - low.value > plain_gap;
  result.value = result.inner_too_small ? result.contrastive : result.nested;
  result.standard_error = result.inner_too_small ? low.error : high.error;

  const auto n = static_cast<double>(options.outer);
  const double z = -normal_quantile((1 - options.confidence) / 2);
  const double t = student_quantile(z, n - 1);
  const double lower = low.value - score_margin(t * low.error, unseen_loss(z, n, low.value));
  const double upper = high.value + score_margin(t * high.error, unseen_gain(z, n));
  result.lower = std::min(result.value, std::max(lower, 0.0));
  result.upper = std::max(result.value, std::min(upper, entropy.value_or(infinity)));
  return result;
}

INFOLITH_ENGINE NestedInformation estimate_nested(const Source& prior, const Channel& channel,
                                                  std::uint64_t key,
                                                  const NestedInformationOptions& options) {
  const NestedJob job{prior,
                      channel,
                      options.outer,
                      options.inner,
                      options.inner_average == Average::catoni,
                      key,
                      options.executor,
                      options.progress};
  if (prior.points) {
    const Pool pool = finite_pool(channel.traits.check, prior);
    return summarise_nested(exact_terms(job, pool), entropy(pool.weights), options);
  }
  return summarise_nested(
      options.inner_samples == InnerSamples::shared ? shared_terms(job) : fresh_terms(job),
      std::nullopt, options);
}

}  // namespace infolith::detail
