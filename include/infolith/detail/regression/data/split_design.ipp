#pragma once

#include <infolith/regression/split_columns.hpp>

namespace infolith::detail::regression {

/// Each rank works on its own columns, and all get the results. Those are a few vectors, never X.
class SplitDesign final : public Design {
 public:
  SplitDesign(OwnedDesign local, const Cluster& cluster)
      : local_(std::move(local)), cluster_(cluster) {
    const auto shapes = from_all([&] { return Indices{local_->rows(), local_->columns()}; });
    for (Index rank = 0; rank < std::ssize(shapes); ++rank) {
      const Indices& shape = at(shapes, rank);
      Checks{"local_columns"}.that(shape[0] == shapes[0][0], "every rank must have the same rows, ",
                                   "but rank 0 has ", shapes[0][0], " and rank ", rank, " has ",
                                   shape[0]);
      shares_.push_back({columns_, shape[1]});
      columns_ += shape[1];
    }
  }

  [[nodiscard]] Index rows() const override { return local_->rows(); }
  [[nodiscard]] Index columns() const override { return columns_; }
  [[nodiscard]] bool is_dense() const override { return local_->is_dense(); }
  [[nodiscard]] bool collective() const override { return true; }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    const std::vector<Matrix> parts = from_all([&] {
      Indices own;
      for (const Index column : columns) {
        if (owner_of(column) == cluster_.rank()) {
          own.push_back(column - own_share().begin);
        }
      }
      return local_->gather(rows, own);
    });
    Matrix block(std::ssize(rows), std::ssize(columns));
    Indices taken(parts.size(), 0);
    for (Index column = 0; column < block.cols(); ++column) {
      const Index owner = owner_of(at(columns, column));
      block.col(column) = at(parts, owner).col(at(taken, owner)++);
    }
    return block;
  }

  [[nodiscard]] Matrix summarise(const Matrix& probes, std::optional<Index> anchor) const override {
    const std::vector<Matrix> parts = from_all([&] { return local_->summarise(probes, anchor); });
    Matrix sums(sum_count + 1, columns_);
    for (Index rank = 0; rank < std::ssize(parts); ++rank) {
      sums.middleCols(at(shares_, rank).begin, at(shares_, rank).size) = at(parts, rank);
    }
    return sums;
  }

  void multiply(const Product& product, Targets targets) const override {
    const auto own = [&](std::span<const double> values) {
      return values.empty() ? values
                            : values.subspan(to_size(own_share().begin), to_size(own_share().size));
    };
    const auto parts = from_all([&] {
      return written_vectors(std::ssize(targets), own_share().size, [&](Targets local) {
        local_->multiply(
            {product.rows, product.vectors, own(product.centres), own(product.factors)}, local);
      });
    });
    for (Index rank = 0; rank < std::ssize(parts); ++rank) {
      for (Index vector = 0; vector < std::ssize(targets); ++vector) {
        const Vector& part = at(at(parts, rank), vector);
        std::copy_n(part.data(), part.size(), at(targets, vector) + at(shares_, rank).begin);
      }
    }
  }

 private:
  template <class Work>
  [[nodiscard]] std::vector<std::invoke_result_t<Work>> from_all(const Work& work) const {
    return mapped(cluster_.gather([&] { return to_bytes(work()); }),
                  [](const Bytes& bytes) { return from_bytes<std::invoke_result_t<Work>>(bytes); });
  }

  [[nodiscard]] Chunk own_share() const { return at(shares_, cluster_.rank()); }

  [[nodiscard]] Index owner_of(Index column) const {
    const auto before = [&](Chunk share) { return share.begin + share.size <= column; };
    return std::partition_point(shares_.begin(), shares_.end(), before) - shares_.begin();
  }

  OwnedDesign local_;
  const Cluster& cluster_;
  std::vector<Chunk> shares_;
  Index columns_ = 0;
};

INFOLITH_ENGINE OwnedDesign joined(OwnedDesign local, const Cluster& cluster) {
  return std::make_unique<SplitDesign>(std::move(local), cluster);
}

}  // namespace infolith::detail::regression
