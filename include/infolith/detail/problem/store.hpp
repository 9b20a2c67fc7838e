#pragma once

// Values of the user's types, held so that the engine can pass them around without knowing the
// type.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/model/model_likelihood.hpp>

namespace infolith::detail {

class Store;
using Stored = std::shared_ptr<const Store>;

/// A list of latents, predictions or outcomes. It never changes, so threads may share it.
class Store {
 public:
  virtual ~Store() = default;

  [[nodiscard]] virtual Index size() const = 0;
  /// Whether each item is one number or enumerator.
  [[nodiscard]] virtual bool is_scalar() const = 0;
  [[nodiscard]] virtual Stored pick(IndexSpan indices) const = 0;
  /// `parts`, which are of this store's type, end to end.
  [[nodiscard]] virtual Stored join(std::vector<Stored> parts) const = 0;
  /// A column for each item; nothing for a type that is not made of numbers.
  [[nodiscard]] virtual Columns coordinates(const Checks& check) const = 0;
  /// Items shaped like the first, from those columns that the type can hold. `kept` lists them.
  [[nodiscard]] virtual Stored with_coordinates(const Columns& columns, Indices& kept) const = 0;
  /// One item, for a message.
  [[nodiscard]] virtual std::string spell(std::string_view label, Index index) const = 0;
  /// Nothing for a type that cannot travel between processes.
  [[nodiscard]] virtual Bytes pack() const = 0;
  [[nodiscard]] virtual Stored unpack(ByteView bytes) const = 0;
};

template <class T>
class TypedStore;

template <class T>
[[nodiscard]] Stored store(std::vector<T> items) {
  return std::make_shared<TypedStore<T>>(std::move(items));
}

/// The items of a store that `store<T>` made.
template <class T>
[[nodiscard]] const std::vector<T>& items_of(const Store& values) {
  return static_cast<const TypedStore<T>&>(values).items;
}

/// A store of `make(0)`, ..., `make(count - 1)`.
template <class T, class Make>
[[nodiscard]] Stored store_each(Index count, const Make& make) {
  std::vector<T> items;
  items.reserve(to_size(count));
  for (Index k = 0; k < count; ++k) {
    items.push_back(static_cast<T>(make(k)));
  }
  return detail::store(std::move(items));
}

template <class T>
class TypedStore final : public Store {
 public:
  explicit TypedStore(std::vector<T> values) : items(std::move(values)) {}

  [[nodiscard]] Index size() const override { return std::ssize(items); }
  [[nodiscard]] bool is_scalar() const override { return Arithmetic<T> || std::is_enum_v<T>; }

  [[nodiscard]] Stored pick(IndexSpan indices) const override {
    return store_each<T>(std::ssize(indices),
                         [&](Index k) -> T { return at(items, at(indices, k)); });
  }

  [[nodiscard]] Stored join(std::vector<Stored> parts) const override {
    std::size_t total = 0;
    for (const Stored& part : parts) {
      total += to_size(part->size());
    }
    std::vector<T> all;
    all.reserve(total);
    for (Stored& part : parts) {
      const std::vector<T>& own = items_of<T>(*part);
      if constexpr (Arithmetic<T>) {
        all.insert(all.end(), own.begin(), own.end());
      } else {
        const bool shared = part.use_count() > 1;  // otherwise its items may be moved
        for (T& item : const_cast<std::vector<T>&>(own)) {
          all.push_back(shared ? T(item) : std::move(item));
        }
      }
      part.reset();
    }
    return detail::store(std::move(all));
  }

  [[nodiscard]] Columns coordinates([[maybe_unused]] const Checks& check) const override {
    if constexpr (HasCoordinates<T> || std::is_enum_v<T>) {
      return coordinate_columns(check, "every latent, prediction or outcome", items);
    } else {
      return {};
    }
  }

  [[nodiscard]] Stored with_coordinates([[maybe_unused]] const Columns& columns,
                                        Indices& kept) const override {
    std::vector<T> placed;
    kept.clear();
    if constexpr (HasCoordinates<T> && !std::ranges::view<T>) {
      placed.reserve(to_size(columns.cols()));
      kept.reserve(placed.capacity());
      for (Index k = 0; k < columns.cols(); ++k) {
        if (T item = items.front(); assign_coordinates(item, columns.data() + k * columns.rows())) {
          placed.push_back(std::move(item));
          kept.push_back(k);
        }
      }
    }
    return detail::store(std::move(placed));
  }

  [[nodiscard]] std::string spell(std::string_view label, Index index) const override {
    return spelled<T>(label, at(items, index));
  }

  [[nodiscard]] Bytes pack() const override {
    if constexpr (Travels<T>) {
      return to_bytes(items);
    } else {
      return {};
    }
  }

  [[nodiscard]] Stored unpack([[maybe_unused]] ByteView bytes) const override {
    if constexpr (Travels<T>) {
      return detail::store(from_bytes<std::vector<T>>(bytes));
    } else {
      return nullptr;
    }
  }

  std::vector<T> items;
};

/// The store that `work` makes for each index, spread over the executor. `empty` shows their type.
[[nodiscard]] INFOLITH_ENGINE std::vector<Stored> map_stores(
    const Store& empty, Index count, const std::function<Stored(Index)>& work,
    const Executor& executor, const ProgressCallback& progress = {}, std::string_view stage = {});

/// The stores that `work` makes for all `chunks`, end to end. It must accept an empty chunk.
[[nodiscard]] INFOLITH_ENGINE Stored map_chunks(Chunks chunks,
                                                const std::function<Stored(Chunk)>& work,
                                                const Executor& executor,
                                                const ProgressCallback& progress = {},
                                                std::string_view stage = {});

}  // namespace infolith::detail
