#include "support/flags.hpp"

#include <cmath>
#include <filesystem>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "support/text.hpp"

namespace programs {
namespace {

namespace fs = std::filesystem;

template <class Number>
Number read_number(const std::string& name, const std::string& text, const Bounds& bounds) {
  const std::optional<double> value =
      text.find(',') == std::string::npos ? parse_number(trimmed(text)) : std::nullopt;
  if (!value || !std::isfinite(*value)) {
    fail("{} needs a finite number such as 2 or 0.5, but got {}", name, in_quotes(text));
  }
  if (std::is_integral_v<Number> && (*value != std::floor(*value) || std::abs(*value) > 1e15)) {
    fail("{} needs a whole number up to 1e15, but got {}", name, in_quotes(text));
  }
  if (bounds.open ? *value <= bounds.least : *value < bounds.least) {
    fail("{} must be {} {}, but is {}", name, bounds.open ? "above" : "at least", bounds.least,
         text);
  }
  if (bounds.open ? *value >= bounds.most : *value > bounds.most) {
    fail("{} must be {} {}, but is {}", name, bounds.open ? "below" : "at most", bounds.most, text);
  }
  return static_cast<Number>(*value);
}

}  // namespace

Flags::Flags(const std::string& description) : app_(std::make_unique<CLI::App>(description)) {}

Flags::~Flags() = default;

template <class T>
void Flags::option(const std::string& name, T& target, const std::string& help, Bounds bounds) {
  using Number = typename decltype(std::optional(target))::value_type;
  const auto store = [&target, name, bounds](const CLI::results_t& texts) {
    target = read_number<Number>(name, texts.front(), bounds);
    return true;
  };
  CLI::Option* added = app_->add_option(name, CLI::callback_t(store), help);
  added->type_name(std::is_integral_v<Number> ? "INT" : "NUMBER");
  if constexpr (std::is_arithmetic_v<T>) {
    added->default_str(fmt::format("{}", target));
  }
}

template void Flags::option(const std::string&, double&, const std::string&, Bounds);
template void Flags::option(const std::string&, Index&, const std::string&, Bounds);
template void Flags::option(const std::string&, std::optional<double>&, const std::string&, Bounds);
template void Flags::option(const std::string&, std::optional<Index>&, const std::string&, Bounds);

void Flags::option(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->capture_default_str();
}

void Flags::option(const std::string& name, std::vector<std::string>& target,
                   const std::string& help) {
  app_->add_option(name, target, help);
}

void Flags::option(const std::string& name, std::vector<Index>& target, const std::string& help) {
  app_->add_option(name, target, help)->delimiter(',');
}

void Flags::choice(const std::string& name, std::string& target,
                   const std::vector<std::string>& choices, const std::string& help) {
  const auto store = [&target, name, choices](const CLI::results_t& texts) {
    const std::vector<Index> matches = matching_names(texts.front(), choices);
    if (matches.empty()) {
      fail("{} must be one of {}, but is {}", name, listed(choices), in_quotes(texts.front()));
    }
    target = at(choices, matches[0]);
    return true;
  };
  app_->add_option(name, CLI::callback_t(store), help)
      ->type_name(fmt::format("{}", fmt::join(choices, "|")))
      ->default_str(target);
}

void Flags::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Flags::input(const std::string& name, std::string& path, const std::string& help) {
  option(name, path, help);
  files_.push_back({name, &path, false});
}

void Flags::output(const std::string& name, std::string& path, const std::string& help) {
  option(name, path, help);
  files_.push_back({name, &path, true});
}

void Flags::output(bool& json, std::string& report) {
  flag("--json", json, "Print JSON");
  output("--report", report, "Also write plots of the result to this HTML file");
}

void Flags::table(TableOptions& options, const std::string& help) {
  input("FILE", options.file, help + " (- for standard input; simulated data if left out)");
  table_ = &options;
  reading(options);
}

void Flags::second_table(const std::string& name, TableOptions& options, const std::string& help,
                         bool alike) {
  input(name, options.file, help);
  second_tables_.emplace(&options, alike);
  app_->footer(
      "These flags are for the main table. For another, end the line with --for, its name and its "
      "flags.");
}

void Flags::reading(TableOptions& options) {
  app_->option_defaults()->group("Reading the table");
  option("--skip", options.skip, "Columns to leave out");
  option("--keep", options.keep, "Columns to use, though they look like ids");
  option("--text", options.text, "Columns that hold categories, whatever they look like");
  flag("--drop-missing-rows", options.drop_missing_rows, "Leave out rows with a missing value");
  flag("--drop-missing-columns", options.drop_missing_columns,
       "Leave out columns with a missing value");
  choice("--separator", options.separator, {"comma", "semicolon", "tab", "bar", "space"},
         "Found from the file if left out");
  choice("--decimal", options.decimal, {"point", "comma"}, "Found from the file if left out");
  option("--header-line", options.header_line, "The line that holds the names; 0 finds it",
         at_least(0));
  option("--skip-lines", options.skip_lines, "Lines that hold no data, such as units or totals");
  option("--keep-lines", options.keep_lines, "Lines that hold data, though they look like those");
  option("--encoding", options.encoding, "Such as windows-1252 or UTF-16");
  app_->option_defaults()->group("Options");
}

void Flags::parse(int argc, char** argv) {
  const std::string_view path = argv[0];
  app_->name(std::string(path.substr(path.rfind('/') + 1)));
  char** const end = argv + argc;
  const auto next_section = [&](char** from) {
    return second_tables_.empty() ? end : std::find(from, end, std::string_view("--for"));
  };
  char** section = next_section(argv + 1);
  parse_words({argv + 1, section}, "see --help");
  check_files();
  for (const auto& [second, alike] : second_tables_) {
    *second = table_->beside(second->file);
    second->separator = alike ? second->separator : "";
  }
  while (section != end) {
    const std::string file = section + 1 == end ? "" : section[1];
    char** const first = std::min(section + 1, end - 1) + 1;
    section = next_section(first);
    bool is_known = false;
    for (const auto& [second, alike] : second_tables_) {
      if (!file.empty() &&
          fs::path(second->file).lexically_normal() == fs::path(file).lexically_normal()) {
        Flags own("How to read " + printable(file));
        own.reading(*second);
        own.parse_words({first, section}, "only the reader's flags may follow --for");
        is_known = true;
      }
    }
    if (!is_known) {
      fail("--for takes a second table's name as another flag gave it, but got {}",
           in_quotes(file));
    }
  }
}

void Flags::parse_words(std::vector<std::string> words, std::string_view advice) {
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  try {
    app_->parse(words);
  } catch (const CLI::Success& help) {
    throw Exit{app_->exit(help)};
  } catch (const CLI::ParseError& error) {
    fail("{}; {}", error.what(), advice);
  }
}

void Flags::check_files() const {
  std::map<fs::path, const File*> seen;
  for (const File& file : files_) {
    std::error_code unknown;
    const fs::path path = fs::weakly_canonical(fs::absolute(*file.path, unknown), unknown);
    if (is_one_of(*file.path, {"", "-"}) || unknown || fs::is_other(path, unknown)) {
      continue;
    }
    // Found now, so that no other output has been replaced by then.
    if (file.is_written &&
        (fs::is_directory(path, unknown) || !fs::is_directory(path.parent_path(), unknown))) {
      fail("cannot write {}: {} needs a file in a folder that exists", *file.path, file.flag);
    }
    const File& first = *seen.emplace(path, &file).first->second;
    if (&first != &file && (first.is_written || file.is_written)) {
      fail("{} and {} both name {}, which would be overwritten; write to another file", first.flag,
           file.flag, *file.path);
    }
  }
}

bool Flags::given(const std::string& name) const { return app_->count(name) > 0; }

}  // namespace programs
