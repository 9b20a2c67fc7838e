#pragma once

// Many small effects can pose as a few large ones. So beside the support, every column may have an
// effect that is too small to be seen alone.

#include <infolith/detail/regression/sampler/rows.hpp>

namespace infolith::detail::regression {

/// The background's effects u ~ N(0, κσ² I) reach the rows as Z u = F a, with a ~ N(0, κσ² I).
struct Background {
  Matrix components;     ///< F, a column for each.
  Matrix duals;          ///< D, such that u = Zᵀ D a. The columns of Zᵀ D are orthonormal.
  bool is_whole = true;  ///< Whether F Fᵀ is all of Z Zᵀ, or its leading part.
  std::vector<double> variances{0};   ///< The levels that κ may take, ascending.
  std::vector<double> log_priors{0};  ///< Of each level, up to a constant.
};

/// Up to so many rows or columns, the background has every component.
inline constexpr Index whole_background = 200;

/// Beyond that it has so many leading ones, and the others count as noise.
inline constexpr Index leading_components = 24;

/// Finding them reads every entry, which for a sparse X is done up to so many.
inline constexpr Index most_sparse_entries = 200'000'000;

/// A column's share of the background has at most this variance, in squared standard errors. So an
/// effect that the rows show clearly cannot hide in it.
inline constexpr double greatest_background = 4;

/// The prior odds that there is none. At even odds it takes power from the credible sets of sparse
/// truths among correlated columns.
inline constexpr double odds_against_background = 3;

/// Zᵀ `vectors`, for the columns of the space alone.
[[nodiscard]] inline std::vector<Vector> loadings_of(const Space& space,
                                                     const StandardisedRows& rows,
                                                     const Matrix& vectors) {
  std::vector<Vector> loadings = rows.pass(vectors);
  for (Vector& loading : loadings) {
    for (Index column = 0; column < loading.size(); ++column) {
      loading(column) = at(space.unit_of, column) < 0 ? 0 : loading(column);
    }
  }
  return loadings;
}

/// Z Zᵀ `vectors`.
[[nodiscard]] inline Matrix times_kernel(const Task& task, const StandardisedRows& rows,
                                         const Matrix& vectors) {
  const std::vector<Vector> loadings = loadings_of(task.space, rows, vectors);
  const Chunks bands{vectors.rows(), 256};
  const Chunks strips{std::ssize(task.space.members), 16};
  Matrix result = Matrix::Zero(vectors.rows(), vectors.cols());
  const Executor readers = task.data.collective ? Executor::serial() : task.options.executor;
  for_each_local(readers, bands.count(), [&](Index item) {
    const Chunk band = bands[item];
    Vector sum(band.size);
    for (Index strip = 0; strip < strips.count(); ++strip) {
      const IndexSpan columns = part_of(task.space.members, strips[strip]);
      const Matrix block = rows.gather(band, columns);
      WeightedSum terms{
          mapped(indices_of({0, block.cols()}), [&](Index column) { return &block(0, column); })};
      for (Index vector = 0; vector < result.cols(); ++vector) {
        const Vector weights = entries_at(at(loadings, vector), columns);
        terms.weights = span_of(weights);
        terms.write({0, band.size}, sum.data());
        add_scaled(result.col(vector).segment(band.begin, band.size), 1, sum);
      }
    }
  });
  return result;
}

/// Gram and Schmidt's process on `vectors`, under the inner product of a matrix that takes them to
/// `images`. Those follow along. A vector is dropped if its square falls to `least`.
inline void orthonormalise(Matrix& vectors, Matrix& images, double least) {
  Index kept = 0;
  for (Index index = 0; index < vectors.cols(); ++index) {
    Vector vector = vectors.col(index);
    Vector image = images.col(index);
    for (Index step = 0; step < 2 * kept; ++step) {  // the second sweep removes the rounding
      const double overlap = dot(images.col(step % kept), vector);
      add_scaled(vector, -overlap, vectors.col(step % kept));
      add_scaled(image, -overlap, images.col(step % kept));
    }
    if (const double square = dot(vector, image); square > least) {
      vectors.col(kept) = vector / std::sqrt(square);
      images.col(kept++) = image / std::sqrt(square);
    }
  }
  vectors.conservativeResize(vectors.rows(), kept);
  images.conservativeResize(images.rows(), kept);
}

/// The levels halve, down to one that explains a thirtieth of what the noise does. Those that a
/// column could show alone are the least likely, above all among few columns, which can hardly tell
/// them from a few clear effects.
inline void add_levels(const Vector& diagonal, Index rows, Background& background) {
  const double greatest = diagonal.maxCoeff();
  const double least = std::min(static_cast<double>(rows) / 30 * greatest / diagonal.sum(), 0.2);
  const double steepness = 1 + 16 / static_cast<double>(diagonal.size());
  double total = 0;
  const int halvings = static_cast<int>(std::log2(greatest_background / least));
  for (int step = halvings; step >= 0; --step) {
    const double squared_errors = std::ldexp(greatest_background, -step);
    background.variances.push_back(squared_errors / greatest);
    background.log_priors.push_back(-steepness * squared_errors);
    total += std::exp(background.log_priors.back());
  }
  background.log_priors.front() = std::log(total * odds_against_background);
}

/// Nyström's factorisation of Z Zᵀ, on random vectors after one step of the power method, or on a
/// basis of all that Z spans.
[[nodiscard]] inline Background find_background(const Task& task, const ChainRows& rows) {
  const Index height = rows.response.size();
  const Index width = std::ssize(task.space.members);
  if (width == 0 || (!rows.columns.design->is_dense() && height > most_sparse_entries / width)) {
    return {};
  }
  Background background;
  background.is_whole = std::min(height, width) <= whole_background;
  Matrix& basis = background.duals;
  if (background.is_whole && width < height) {
    basis = rows.columns.gather(task.space.members);
  } else {
    Rng rng{0};
    basis = normal_matrix(height, background.is_whole ? height : leading_components, rng);
    for (Index column = 0; column < basis.cols(); ++column) {
      centre_along(rows.constant, basis.col(column));
    }
    if (!background.is_whole) {
      basis = times_kernel(task, rows.columns, basis);
    }
  }
  Matrix same = basis;
  orthonormalise(basis, same, 1e-14 * sum_of_squares(same) / static_cast<double>(same.cols()));
  background.components = times_kernel(task, rows.columns, basis);
  const Vector diagonal = entries_at(task.problem.gram.diagonal, task.space.members);
  orthonormalise(basis, background.components, 1e-6 * diagonal.maxCoeff());
  // Components that are no stronger than the others are as much like noise as those.
  const double typical = diagonal.sum() / static_cast<double>(std::min(height, width));
  if (!background.is_whole &&
      background.components.colwise().squaredNorm().maxCoeff() < 1.5 * typical) {
    return {};
  }
  add_levels(diagonal, task.problem.gram.rows, background);
  return background;
}

}  // namespace infolith::detail::regression
