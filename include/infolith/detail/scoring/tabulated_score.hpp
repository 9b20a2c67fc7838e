#pragma once

// Information over weighted points, summed exactly over an outcome that can be listed.

#include <map>

#include <infolith/detail/scoring/mass_table.hpp>
#include <infolith/detail/scoring/score.hpp>

namespace infolith::detail {

/// Where `outcomes` lie among `masses`, which is first widened with zeros to hold them.
[[nodiscard]] inline double* place_of(OutcomeMasses& masses, Chunk outcomes) {
  const Index missing =
      masses.values.empty() ? 0 : std::max<Index>(masses.first - outcomes.begin, 0);
  masses.first = masses.values.empty() ? outcomes.begin : masses.first - missing;
  masses.values.insert(masses.values.begin(), to_size(missing), 0.0);
  const Index offset = outcomes.begin - masses.first;
  masses.values.resize(std::max(masses.values.size(), to_size(offset + outcomes.size)));
  return &at(masses.values, offset);
}

inline void add_masses(OutcomeMasses& sum, const OutcomeMasses& part) {
  double* place = place_of(sum, {part.first, std::ssize(part.values)});
  std::transform(part.values.begin(), part.values.end(), place, place, std::plus{});
}

/// The joint distribution of class and outcome, times the weight of the points added so far.
struct OutcomeTotals {
  std::map<Index, OutcomeMasses> by_class{};
  double noise_entropy = 0;  ///< sum_j w_j H(y | x_j)
  Index entries = 0;         ///< Of the tables behind it.

  [[nodiscard]] auto tied() const { return std::tie(by_class, noise_entropy, entries); }

  void add(const MassTable& table, const Eigen::ArrayXd& weights, std::span<const ClassRun> runs) {
    table.for_each_part(runs, [&](const ClassRun& run, Chunk outcomes, const double* masses,
                                  Index stride) {
      const auto [begin, size] = run.points;
      double* sums = place_of(by_class[run.label], outcomes);
      for (Index m = 0; m < outcomes.size; ++m, masses += stride) {
        sums[m] += size == 1
                       ? *masses * weights[begin]
                       : (Eigen::ArrayXd::Map(masses, size) * weights.segment(begin, size)).sum();
      }
    });
    noise_entropy += (weights * table.entropies).sum();
    entries += table.entries();
  }

  void add(const OutcomeTotals& other) {
    for (const auto& [label, masses] : other.by_class) {
      add_masses(by_class[label], masses);
    }
    noise_entropy += other.noise_entropy;
    entries += other.entries;
  }

  [[nodiscard]] double weight() const {
    double sum = 0;
    for (const auto& labelled : by_class) {
      sum += total_of(labelled.second);
    }
    return sum;
  }

  [[nodiscard]] OutcomeMasses marginal() const {
    OutcomeMasses sum;
    for (const auto& labelled : by_class) {
      add_masses(sum, labelled.second);
    }
    return sum;
  }

  [[nodiscard]] double information(Subject subject) const {
    const auto mean_log =
        [&](const OutcomeMasses& masses) {  // of the masses as shares of their sum
          return entropy_term(total_of(masses)) - entropy_of(masses);
        };
    OutcomeLogs logs{.given_latent = -noise_entropy};
    for (const auto& labelled : by_class) {
      logs.given_target += mean_log(labelled.second);
    }
    logs.marginal = by_class.size() == 1 ? logs.given_target : mean_log(marginal());
    return information_about(subject, logs) / weight();
  }
};

template <class Value>
struct Wire<std::map<Index, Value>> {
  static void write(Bytes& bytes, const std::map<Index, Value>& entries) {
    Wire<std::size_t>::write(bytes, entries.size());
    for (const auto& [key, value] : entries) {
      Wire<Index>::write(bytes, key);
      Wire<Value>::write(bytes, value);
    }
  }

  static std::map<Index, Value> read(ByteView& bytes) {
    std::map<Index, Value> entries;
    for (std::size_t left = Wire<std::size_t>::read(bytes); left > 0; --left) {
      const Index key = Wire<Index>::read(bytes);
      entries.emplace(key, Wire<Value>::read(bytes));
    }
    return entries;
  }
};

/// The totals of a pool's classes under some `weights`.
[[nodiscard]] inline OutcomeTotals totals_of(const MassTable& table, const Pool& pool,
                                             const Eigen::ArrayXd& weights) {
  OutcomeTotals totals;
  if (table.blocks.size() > 1 || !pool.is_scattered()) {
    totals.add(table, weights, pool.runs);
    return totals;
  }
  const Columns& block = table.blocks.front();
  const auto sums = mapped(indices_of({0, block.cols()}), [&](Index m) {
    return pool.class_sums(weights * Eigen::ArrayXd::Map(&block(0, m), block.rows()));
  });
  for (Index label = 0; label < pool.class_weights.size(); ++label) {
    totals.by_class[label] = {table.first_outcomes.front(),
                              mapped(sums, [&](const Eigen::ArrayXd& own) { return own[label]; })};
  }
  totals.noise_entropy = (weights * table.entropies).sum();
  return totals;
}

/// Each point's expected log ratio. Their weighted mean is the information, and each one less that
/// mean is the point's influence on it.
[[nodiscard]] inline Eigen::ArrayXd expected_terms(const MassTable& table, const Pool& pool,
                                                   OutcomeTotals totals) {
  const auto safe_log = [](double mass) { return mass > 0 ? std::log(mass) : 0.0; };
  const OutcomeMasses marginal = totals.marginal();
  for (auto& [label, masses] : totals.by_class) {  // each mass becomes its outcome's log ratio
    const double whole = total_of(masses);
    for (Index m = 0; m < std::ssize(masses.values); ++m) {
      const double mass = at(marginal.values, masses.first - marginal.first + m);
      at(masses.values, m) = information_about(
          pool.subject, {0, safe_log(at(masses.values, m) / whole), safe_log(mass)});
    }
  }
  Eigen::ArrayXd terms = information_about(pool.subject, {.given_latent = -1}) * table.entropies;
  const auto by_label = mapped(indices_of({0, pool.class_weights.size()}),
                               [&](Index label) { return &totals.by_class[label]; });
  table.for_each_part(
      pool.runs, [&](const ClassRun& run, Chunk outcomes, const double* masses, Index stride) {
        const auto [begin, size] = run.points;
        const OutcomeMasses& own = *at(by_label, run.label);
        const double* ratios = own.values.data() + (outcomes.begin - own.first);
        for (Index m = 0; m < outcomes.size; ++m, masses += stride) {
          if (size == 1) {
            terms[begin] += ratios[m] * *masses;
          } else {
            terms.segment(begin, size) += ratios[m] * Eigen::ArrayXd::Map(masses, size);
          }
        }
      });
  return terms;
}

/// By how much chance raises the information about a sample's classes (Miller and Madow). Each
/// further case that an outcome tells apart takes half a nat over the points that show it: within a
/// class, less over all of them.
[[nodiscard]] inline double chance_information(const Pool& pool, const Eigen::ArrayXd& weights,
                                               double within, double between) {
  const Eigen::ArrayXd squares = pool.class_sums(pool.chance * weights.square());
  const double thinness = (squares / pool.class_sums(weights).max(negligible_weight)).sum();
  // The chi-square divergence of a faint signal, and that of a sharp one on an even prior.
  const auto cases = [](double nats) {
    return std::min(std::expm1(2 * nats), 1.4 * std::exp(nats) - 1);
  };
  const double excess = thinness * cases(within) - squares.sum() * cases(within + between);
  constexpr double negligible = 1e-3;  // below it, a score stays the exact sum over the points
  return std::max(0.5 * std::log1p(std::max(excess, 0.0)) - negligible, 0.0);
}

/// The information under `weights`, which are the pool's own or a posterior over it.
[[nodiscard]] inline Score tabulated_score(const MassTable& table, const Pool& pool,
                                           const Eigen::ArrayXd& weights) {
  OutcomeTotals totals = totals_of(table, pool, weights);
  Score score{.value = totals.information(pool.subject), .tabulated = true};
  if (pool.exact) {
    return score;
  }
  // Outcomes differ between small classes by chance, the more so as they differ within them.
  const double within =
      pool.subject == Subject::latent ? 0 : totals.information(Subject::latent_given_target);
  const double between = pool.subject == Subject::latent ? 0 : totals.information(Subject::target);
  score.doubt = pool.thinness * std::expm1(within);
  Eigen::ArrayXd terms = expected_terms(table, pool, std::move(totals));
  terms = weights * (terms - score.value);
  score.errors = group_sums(terms);
  if (pool.subject != Subject::latent) {  // what the classes gain by chance is lost within them
    score.by_chance = information_about(
        pool.subject, {.given_target = chance_information(pool, weights, within, between)});
    score.value -= score.by_chance;
  }
  return score;
}

}  // namespace infolith::detail
