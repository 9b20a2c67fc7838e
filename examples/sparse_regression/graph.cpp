// The file of --graph: pairs of columns that have like effects.

#include <set>

#include "sparse_regression/command_line.hpp"

namespace regression_program {
namespace {

class EdgeList {
 public:
  EdgeList(const Table& table, const std::vector<Index>& sources)
      : table_(table), sources_(sources) {}

  void read(Table& pairs) {
    std::vector<Index> columns = indices_below(pairs.columns());
    std::erase_if(columns, [&](Index column) {  // as pandas and R write one
      const bool is_index = column == 0 && pairs.columns() > 2 && pairs.holds_numbers(0) &&
                            pairs.kind(0) == ColumnKind::id;
      return is_index || pairs.is_skipped(column);
    });
    const auto numeric = [&](Index column) { return pairs.holds_numbers(column); };
    if (columns.size() != 2 &&
        (columns.size() != 3 ||
         (pairs.rows() > 0 && std::none_of(columns.begin(), columns.end(), numeric)))) {
      fail("{} must have two columns of names and perhaps one of weights, but has {}; {}",
           pairs.file(), listed(pairs.names(columns)),
           columns.size() < 2 ? "see --separator, such as space" : "pass any other to --skip");
    }
    pairs.complete(columns);
    const std::optional<Index> weights = take_weights(pairs, columns);
    if (!weights && table_.find(pairs.name(columns[0])) && table_.find(pairs.name(columns[1]))) {
      note("{}: its first line names two of the table's columns, so it is an edge", pairs.file());
      add(end(pairs.name(columns[0]), pairs.file()), end(pairs.name(columns[1]), pairs.file()), 1,
          pairs.file());
    }
    for (Index row = 0; row < pairs.rows(); ++row) {
      const Index first = end(pairs.text(row, columns[0]), pairs.place(row, columns[0]));
      const Index second = end(pairs.text(row, columns[1]), pairs.place(row, columns[1]));
      add(first, second, weights ? pairs.number(row, *weights) : 1,
          pairs.place(row, weights.value_or(columns[1])));
    }
  }

  std::vector<infolith::GraphEdge> edges;

 private:
  /// Of three columns, the one named so or else the last.
  [[nodiscard]] static std::optional<Index> take_weights(const Table& pairs,
                                                         std::vector<Index>& columns) {
    if (columns.size() < 3) {
      return std::nullopt;
    }
    const std::optional<Index> named = pairs.find("weight");
    const Index weights = named.value_or(columns.back());
    if (!named) {
      note("{}: {} is taken as the weight, so a greater value makes two effects more alike",
           pairs.file(), in_quotes(pairs.name(weights)));
    }
    std::erase(columns, weights);
    return weights;
  }

  [[nodiscard]] Index end(std::string_view name, const std::string& place) const try {
    const std::vector<Index> columns = columns_named(table_, sources_, name);
    if (columns.size() > 1) {
      fail("{} holds text, and an edge joins columns of numbers", in_quotes(name));
    }
    return columns.front();
  } catch (const InputError& error) {
    fail("{}: {}", place, error.what());
  }

  void add(Index first, Index second, double weight, const std::string& place) {
    if (first == second || weight <= 0) {
      fail("{}: an edge joins two different columns, with a positive weight", place);
    }
    if (!seen_.insert(std::minmax(first, second)).second && !std::exchange(has_repeats_, true)) {
      warn("{}: this pair is listed twice, so its weights add up", place);
    }
    edges.push_back({first, second, weight});
  }

  const Table& table_;
  const std::vector<Index>& sources_;
  std::set<std::pair<Index, Index>> seen_;
  bool has_repeats_ = false;
};

}  // namespace

std::vector<infolith::GraphEdge> read_edges(const Settings& settings, const Table& table,
                                            const std::vector<Index>& sources) {
  EdgeList list(table, sources);
  use_second_table(settings.graph, [&](Table& pairs) { list.read(pairs); });
  return list.edges;
}

}  // namespace regression_program
