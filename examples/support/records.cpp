#include "support/records.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include <csv.h>
#include <iconv.h>

#include "support/text.hpp"

namespace programs {
namespace {

/// Stands for the separator of a file with one column.
constexpr char no_separator = '\x1f';

void check_bytes(std::uintmax_t size, const TableOptions& options) {
  if (size > static_cast<std::uintmax_t>(options.limits.bytes)) {
    fail("{} is larger than the limit of {} bytes", options.file, options.limits.bytes);
  }
}

std::string as_utf8(std::string_view bytes, const TableOptions& options) {
  if (bytes.starts_with("\x1f\x8b") || bytes.starts_with("PK\x03\x04")) {
    fail("{} is compressed, or a workbook; unpack it, or save it as CSV", options.file);
  }
  iconv_t converter = iconv_open("UTF-8", options.encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("--encoding {} is unknown; `iconv -l` lists the names", in_quotes(options.encoding));
  }
  std::size_t unread = bytes.size();
  std::size_t room = 4 * unread;  // only what is written takes memory
  const std::unique_ptr<char[]> buffer(new char[room]);
  char* from = const_cast<char*>(bytes.data());
  char* end = buffer.get();
  iconv(converter, &from, &unread, &end, &room);
  iconv_close(converter);
  std::string text(buffer.get(), end);
  if (const std::size_t stop = std::min(text.find_last_not_of('\0'), text.size());
      unread > 0 || text.find('\0') < stop) {
    fail(
        "{}, line {}: this is not {} text; pass --encoding with the file's own, such as "
        "windows-1252 or UTF-16",
        options.file, 1 + std::count(text.begin(), std::find(text.begin(), text.end(), '\0'), '\n'),
        options.encoding);
  }
  return text;
}

/// Takes one line off `text`, with its LF, CR or CRLF.
std::string_view take_line(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const auto length = static_cast<std::size_t>(end - text.begin());
  const std::string_view line =
      text.substr(0, length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

/// Feeds libcsv a line at a time, so that each record knows its line.
class Splitter {
 public:
  Splitter(char separator, const TableOptions& options) : options_(options) {
    records_.separator = separator;
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_blk_size(&parser_, 1U << 16U);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Splits until `most` records are found, and says whether all quotes were closed.
  bool split(std::string_view text, std::size_t most) {
    for (std::uint32_t number = 1; !text.empty() && records_.rows.size() < most; ++number) {
      const std::string_view line = take_line(text);
      if (!open_) {
        current_ = {.first_cell = cell_count(), .line = number};
        if (const std::string_view bare = trimmed(line); bare.empty() || bare == "```" ||
                                                         bare == "```csv" || bare == "```tsv" ||
                                                         bare == "```text") {
          continue;
        }
      }
      // An inch mark within a line is harmless; a stray quote across lines would swallow rows.
      csv_set_opts(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL | (open_ ? CSV_STRICT : 0));
      open_ = true;
      if (!feed(line) || (text.empty() && open_ && !feed("\n"))) {
        return false;
      }
    }
    return !open_;
  }

  [[nodiscard]] Index line() const { return current_.line; }
  [[nodiscard]] Records take() { return std::move(records_); }

 private:
  [[nodiscard]] std::uint32_t cell_count() const {
    return static_cast<std::uint32_t>(records_.offsets.size() - 1);
  }

  bool feed(std::string_view line) {
    constexpr std::size_t piece = 1U << 20U;
    for (; !line.empty(); line.remove_prefix(std::min(piece, line.size()))) {
      const std::size_t size = std::min(piece, line.size());
      if (csv_parse(&parser_, line.data(), size, on_cell, on_record, this) != size || has_ditto_) {
        return false;
      }
      if (widest_ > options_.limits.columns) {
        fail("{}, line {}: more columns than the limit of {}", options_.file, current_.line,
             options_.limits.columns);
      }
      if (cell_count() > options_.limits.cells) {
        fail("{} has more cells than the limit of {}", options_.file, options_.limits.cells);
      }
    }
    return true;
  }

  static void on_cell(void* data, std::size_t size, void* splitter) {
    Splitter& self = *static_cast<Splitter*>(splitter);
    Records& records = self.records_;
    if (data == nullptr && records.separator == ' ') {
      return;  // a run of spaces is one separator
    }
    const std::string_view cell(static_cast<const char*>(data), size);
    self.has_ditto_ |= (cell.starts_with(records.separator) || cell.ends_with(records.separator)) &&
                       records.separator != ' ' && cell.find_first_of("\r\n") != cell.npos;
    records.characters += trimmed(cell);
    records.offsets.push_back(static_cast<std::uint32_t>(records.characters.size()));
    self.widest_ = std::max<Index>(self.widest_, ++self.current_.width);
  }

  static void on_record(int /*terminator*/, void* splitter) {
    Splitter& self = *static_cast<Splitter*>(splitter);
    if (!std::exchange(self.open_, false)) {
      return;
    }
    Records& records = self.records_;
    const Record& record = self.current_;
    // A lone "" is how pandas writes a missing value in a table of one column.
    if (records.offsets[record.first_cell] < records.characters.size() || record.width == 1) {
      records.rows.push_back(record);
    } else {
      records.offsets.resize(record.first_cell + 1);
    }
  }

  const TableOptions& options_;
  csv_parser parser_{};
  Records records_;
  Record current_;
  Index widest_ = 0;
  bool open_ = false;
  bool has_ditto_ = false;  ///< Two lone quotes, meant as "the same", have joined their lines.
};

Records first_records(std::string_view text, char separator, const TableOptions& options) {
  Splitter splitter(separator, options);
  splitter.split(text, 60);
  return splitter.take();
}

/// How many records share the commonest width above 1; none if most records have one cell.
Index agreement(const Records& sample) {
  std::map<Index, Index> counts;
  Index best = 0;
  for (const Record& record : sample.rows) {
    if (record.width > 1) {
      best = std::max(best, ++counts[record.width]);
    } else if (looks_like_number(sample.cell(record, 0))) {
      --counts[1];
    }
  }
  return best > -counts[1] ? best : 0;
}

/// The record with the names, if most of the whole `lines` below it are numbers, as "1,5" and "1
/// 200" are.
const Record* name_above_numbers(const Records& lines, const Records& split) {
  const auto is_value = [&](const Record& line) { return looks_like_number(lines.cell(line, 0)); };
  const auto first = std::find_if(lines.rows.begin(), lines.rows.end(), is_value);
  if (2 * std::count_if(first, lines.rows.end(), is_value) <= lines.rows.end() - first) {
    return nullptr;
  }
  const auto name = std::find_if(split.rows.rbegin(), split.rows.rend(), [&](const Record& row) {
    return row.line < first->line && !split.cell(row, 0).starts_with("# ");
  });
  return name == split.rows.rend() ? nullptr : &*name;
}

/// "1 200" is one number or two, and a name of two words cannot tell which.
void check_for_spaces(std::string_view text, const TableOptions& options) {
  const Records words = first_records(text, ' ', options);
  const Records lines = first_records(text, no_separator, options);
  const auto is_spaced = [&](const Record& row) {
    return row.width > 1 && looks_like_number(words.cell(row, row.width - 1));
  };
  const Record* name = name_above_numbers(lines, words);
  if (2 * std::count_if(words.rows.begin(), words.rows.end(), is_spaced) >=
          std::ssize(words.rows) &&
      words.rows.size() > 1 && (name == nullptr || name->width > 1)) {
    fail(
        "{}: spaces may separate its columns; pass --separator space, or --separator tab if it has "
        "only one",
        options.file);
  }
}

char find_separator(std::string_view text, const TableOptions& options) {
  static const std::map<std::string, char> named{
      {"tab", '\t'}, {"semicolon", ';'}, {"comma", ','}, {"bar", '|'}, {"space", ' '}};
  if (!options.separator.empty()) {
    return named.at(options.separator);
  }
  char best = no_separator;
  Index most = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    const Index count = agreement(first_records(text, separator, options));
    if (count > most) {
      best = separator;
      most = count;
    }
  }
  if (best == ',') {
    const Records split = first_records(text, ',', options);
    const Record* name = name_above_numbers(first_records(text, no_separator, options), split);
    const bool is_one = name != nullptr && (name->width == 1 || options.decimal == "comma");
    if (name != nullptr && !is_one &&
        text.find(fmt::format("{}, {}", split.cell(*name, 0), split.cell(*name, 1))) != text.npos) {
      fail(
          "{}: its commas may be decimal marks; pass --decimal comma if so, or else --separator "
          "comma",
          options.file);
    }
    best = is_one ? no_separator : best;
  }
  if (best == no_separator) {
    check_for_spaces(text, options);
  }
  return best;
}

}  // namespace

std::string read_file(const TableOptions& options) {
  std::string text;
  std::error_code unknown_size;
  if (const std::uintmax_t size = std::filesystem::file_size(options.file, unknown_size);
      !unknown_size) {
    check_bytes(size, options);
    text.reserve(size);
  }
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      options.file == "-" ? nullptr : std::fopen(options.file.c_str(), "rb"));
  std::FILE* input = options.file == "-" ? stdin : file.get();
  for (std::string piece(1U << 16U, '\0');
       input != nullptr && std::feof(input) == 0 && std::ferror(input) == 0;) {
    text.append(piece, 0, std::fread(piece.data(), 1, piece.size(), input));
    check_bytes(text.size(), options);
  }
  if (input == nullptr || std::ferror(input) != 0) {
    fail("cannot read {}: {}", options.file, std::strerror(errno));
  }
  return text;
}

Records split_records(std::string_view bytes, const TableOptions& options) {
  check_bytes(bytes.size(), options);
  const std::string decoded = as_utf8(bytes, options);
  std::string_view text = decoded;
  if (constexpr std::string_view mark = "\ufeff"; text.starts_with(mark)) {
    text.remove_prefix(mark.size());
  }

  Splitter splitter(find_separator(text, options), options);
  if (!splitter.split(text, text.size())) {
    fail("{}, line {}: a quote is opened and not closed", options.file, splitter.line());
  }
  Records records = splitter.take();
  const std::set<Index> skipped(options.skip_lines.begin(), options.skip_lines.end());
  std::erase_if(records.rows, [&](const Record& row) { return skipped.contains(row.line); });
  return records;
}

}  // namespace programs
