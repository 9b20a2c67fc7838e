#pragma once

#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

/// A symmetric matrix with right-hand sides, over the columns that are still undecided.
struct System {
  Matrix matrix;
  Matrix sides;

  [[nodiscard]] BlockTerms terms(Chunk place) const {
    if (place.size > 1) {
      return block_terms(matrix.block(place.begin, place.begin, place.size, place.size),
                         sides.middleRows(place.begin, place.size));
    }
    const double pivot = pivot_at(place.begin);
    return {sides.row(place.begin).squaredNorm() / pivot, std::log(pivot)};
  }

  /// The system without the columns at `place`, which are not eliminated.
  [[nodiscard]] System without(Chunk place) const {
    Indices kept = indices_of({0, matrix.cols()});
    kept.erase(kept.begin() + place.begin, kept.begin() + place.begin + place.size);
    return {submatrix(matrix, kept), rows_of(sides, kept)};
  }

  /// The Schur complement of the columns at `place`.
  [[nodiscard]] System eliminated(Chunk place) const {
    System rest = without({place.begin, 1});
    const double pivot = pivot_at(place.begin);
    const Vector column = filled_vector(rest.matrix.rows(), [&](Index row) {
      return matrix(row < place.begin ? row : row + 1, place.begin);
    });
    for (Index index = 0; index < column.size(); ++index) {
      add_scaled(rest.matrix.col(index), -column(index) / pivot, column);
    }
    for (Index side = 0; side < sides.cols(); ++side) {
      add_scaled(rest.sides.col(side), -sides(place.begin, side) / pivot, column);
    }
    return place.size > 1 ? rest.eliminated({place.begin, place.size - 1}) : rest;
  }

 private:
  [[nodiscard]] double pivot_at(Index index) const {
    return std::max(std::abs(matrix(index, index)), 1e-200);
  }
};

/// The supports that hold some units and may hold the `undecided` ones. Call all of these F.
struct Node {
  Indices undecided;
  System forward;    ///< A and Zᵀ W Y given the held units: what adding a unit gains.
  System backward;   ///< The inverse of A on F, and F's coefficients: what dropping a unit loses.
  double score = 0;  ///< Of the held units.
  double spare = 0;  ///< How much the quadratic term of F exceeds theirs.
};

struct ExactResult {
  Indices units;
  double gap = 0;  ///< In nats.
  Index nodes = 0;
};

/// Depth-first branch and bound. It branches on the unit that F can least do without.
class BranchAndBound {
 public:
  BranchAndBound(const Problem& problem, const SupportPath& start, const Vector& precisions,
                 Index budget, Tick tick)
      : problem_(problem),
        scoring_(scoring_of(problem, start, precisions)),
        budget_(budget),
        tick_(std::move(tick)),
        best_(start.units) {
    const double quadratic = sum_of_squares(scoring_.scaled(start.whitened));
    best_score_ = scoring_.score({quadratic, start.factor.log_determinant()}, start.factor.size());
    Node node = root(start.penalty);
    for (const Index unit : problem.space.forced) {
      const auto found = std::find(node.undecided.begin(), node.undecided.end(), unit);
      node = holding(node, found - node.undecided.begin());
      held_.push_back(unit);
    }
    if (start.size() > std::ssize(held_)) {
      explore(std::move(node), start.size() - std::ssize(held_));
    }
  }

  [[nodiscard]] ExactResult result() const {
    return {best_, beats(unexplored_, best_score_) ? (unexplored_ - best_score_) / 2 : 0.0, nodes_};
  }

 private:
  [[nodiscard]] Node root(double penalty) {
    const Indices& columns = problem_.space.members;
    Node node;
    node.undecided = indices_of({0, problem_.space.size()});
    node.forward = {problem_.with_prior(problem_.gram.block(columns), columns, penalty),
                    scoring_.scaled(rows_of(problem_.gram.cross, columns))};
    const Cholesky factor(node.forward.matrix);
    node.backward = {factor.inverse(), factor.whitened(node.forward.sides)};
    node.spare = sum_of_squares(node.backward.sides);
    for (Index side = 0; side < node.backward.sides.cols(); ++side) {
      factor.solve_upper(node.backward.sides.col(side));
    }
    // Bounds come from the inverse, so they are widened by its rounding.
    const double condition =
        node.forward.matrix.diagonal().cwiseProduct(node.backward.matrix.diagonal()).maxCoeff();
    rounding_ = 4 * epsilon * condition * (node.spare + static_cast<double>(columns.size()));
    return node;
  }

  [[nodiscard]] Node holding(const Node& node, Index position) const {
    const Chunk place = problem_.space.places(node.undecided)[to_size(position)];
    const BlockTerms gain = node.forward.terms(place);
    Node child{node.undecided, node.forward.eliminated(place), node.backward.without(place),
               node.score + scoring_.score(gain, place.size), node.spare - gain.quadratic};
    child.undecided.erase(child.undecided.begin() + position);
    return child;
  }

  void drop(Node& node, Index position) const {
    const Chunk place = problem_.space.places(node.undecided)[to_size(position)];
    node.spare -= node.backward.terms(place).quadratic;
    node.forward = node.forward.without(place);
    node.backward = node.backward.eliminated(place);
    node.undecided.erase(node.undecided.begin() + position);
  }

  /// The position to branch on, and a bound on the score of holding `wanted` more units. No pivot
  /// is less than it is given all of F, and one of the `wanted` + 1 dearest units has to be
  /// dropped.
  [[nodiscard]] std::pair<Index, double> bound(const Node& node, Index wanted) const {
    std::vector<double> losses;
    std::vector<double> bonuses;
    for (const Chunk place : problem_.space.places(node.undecided)) {
      const BlockTerms terms = node.backward.terms(place);
      losses.push_back(terms.quadratic);
      bonuses.push_back(scoring_.score({0, -terms.log_determinant}, place.size));
    }
    const Index dearest = std::max_element(losses.begin(), losses.end()) - losses.begin();
    losses.push_back(0);
    std::nth_element(losses.begin(), losses.begin() + wanted, losses.end(), std::greater{});
    std::nth_element(bonuses.begin(), bonuses.begin() + wanted, bonuses.end(), std::greater{});
    const double bonus = std::accumulate(bonuses.begin(), bonuses.begin() + wanted, 0.0);
    return {dearest, node.score + node.spare - at(losses, wanted) + bonus + rounding_};
  }

  void try_each_last(const Node& node) {
    const std::vector<Chunk> places = problem_.space.places(node.undecided);
    for (Index position = 0; position < std::ssize(places); ++position) {
      const Chunk place = at(places, position);
      const double score = node.score + scoring_.score(node.forward.terms(place), place.size);
      if (beats(score, best_score_)) {
        best_score_ = score;
        best_ = held_;
        best_.push_back(at(node.undecided, position));
      }
    }
  }

  void explore(Node node, Index wanted) {
    if (wanted == 1) {
      try_each_last(node);
      return;
    }
    while (std::ssize(node.undecided) >= wanted) {
      const auto [position, most] = bound(node, wanted);
      if (!beats(most, best_score_)) {
        return;
      }
      if (nodes_ == budget_) {
        unexplored_ = std::max(unexplored_, most);
        return;
      }
      if (++nodes_ % (1 + budget_ / 256) == 0) {
        tick_(nodes_);
      }
      held_.push_back(at(node.undecided, position));
      explore(holding(node, position), wanted - 1);
      held_.pop_back();
      drop(node, position);
    }
  }

  const Problem& problem_;
  Scoring scoring_;
  Index budget_;
  Tick tick_;
  Indices best_;
  Indices held_;
  double best_score_ = 0;
  double unexplored_ = -infinity;  ///< The greatest bound among nodes that the budget cut off.
  double rounding_ = 0;
  Index nodes_ = 0;
};

/// A node costs the square of the number of columns, and this many take some seconds.
[[nodiscard]] inline Index default_node_budget(Index columns) {
  return std::clamp<Index>(2'000'000'000 / std::max<Index>(columns * columns, 1), 100, 1'000'000);
}

/// The search keeps two square matrices for each unit that it holds.
inline void check_exact_size(const Checks& check, Index columns, Index size) {
  check.that(
      columns <= 5000 && columns * columns * (size + 1) <= 200'000'000,
      "Search::exact needs columns <= 5000 and (size + 1) x columns^2 <= 2e8, but there are ",
      columns, " columns and the size is ", size, "; forbid some, or use Search::swaps");
}

}  // namespace infolith::detail::regression
