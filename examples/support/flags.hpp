#pragma once

// A program's command line. A typical use:
//
//   Flags flags("What the program does.");
//   flags.table(settings.table);
//   flags.option("--count", settings.count, "How many to choose", between(1, 1000));
//   flags.output(settings.json, settings.report);
//   flags.parse(argc, argv);

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/table_options.hpp"

namespace CLI {
class App;
}

namespace programs {

/// The numbers that an option accepts. They are always finite.
struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool open = false;  ///< Whether the ends themselves are refused.
};

inline constexpr Bounds positive{.least = 0, .open = true};
inline constexpr Bounds open_unit{.least = 0, .most = 1, .open = true};
[[nodiscard]] constexpr Bounds at_least(double least) { return {.least = least}; }
[[nodiscard]] constexpr Bounds between(double least, double most) { return {least, most}; }

class Flags {
 public:
  explicit Flags(const std::string& description);
  ~Flags();

  /// An option, or a positional argument if `name` has no dashes. T is double or Index, or an
  /// optional of either. --help shows a plain target's first value as the default.
  template <class T>
  void option(const std::string& name, T& target, const std::string& help, Bounds bounds = {});
  void option(const std::string& name, std::string& target, const std::string& help);
  void option(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void option(const std::string& name, std::vector<Index>& target, const std::string& help);

  /// An option whose value is one of `choices`.
  void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);

  void flag(const std::string& name, bool& target, const std::string& help);

  /// An option that names a file to read or to write. None may be written over another.
  void input(const std::string& name, std::string& path, const std::string& help);
  void output(const std::string& name, std::string& path, const std::string& help);

  /// --json and --report.
  void output(bool& json, std::string& report);

  /// The positional FILE, described by `help`, and all the flags of the table reader.
  void table(TableOptions& options, const std::string& help = "A CSV file with a line of names");

  /// An option that names a further table. That is read like the main one, but for the reader's
  /// flags that follow `--for` and its name. It has the main one's --separator only if `alike`.
  void second_table(const std::string& name, TableOptions& options, const std::string& help,
                    bool alike = true);

  /// @throws Exit after --help, and InputError for a mistake.
  void parse(int argc, char** argv);

  /// Whether the parsed command line held the option `name`.
  [[nodiscard]] bool given(const std::string& name) const;

 private:
  struct File {
    std::string flag;
    const std::string* path = nullptr;
    bool is_written = false;
  };

  void reading(TableOptions& options);
  void parse_words(std::vector<std::string> words, std::string_view advice);
  void check_files() const;

  std::unique_ptr<CLI::App> app_;
  std::vector<File> files_;
  const TableOptions* table_ = nullptr;
  std::map<TableOptions*, bool> second_tables_;  // and whether each is alike
};

}  // namespace programs
