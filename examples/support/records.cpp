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

void check_limit(Index count, Index limit, std::string_view things, const TableOptions& options) {
  if (count > limit) {
    fail("{0} has more {1} than the limit of {2}", options.file, things, limit);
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
  std::size_t room = 4 * unread + 1;  // only what is written takes memory
  const std::unique_ptr<char[]> buffer(new char[room]);
  char* from = const_cast<char*>(bytes.data());
  char* end = buffer.get();
  iconv(converter, &from, &unread, &end, &room);
  iconv_close(converter);
  char* const null = std::find(buffer.get(), end, '\0');  // some files are padded with them
  if (unread > 0 || std::count(null, end, '\0') < end - null) {
    fail(
        "{}, line {}: this is not {} text; pass --encoding with the file's own, such as "
        "windows-1252 or UTF-16",
        options.file, 1 + std::count(buffer.get(), null, '\n'), options.encoding);
  }
  *null = '\n';  // the last line may have no end
  return {buffer.get(), null + 1};
}

/// Takes one line off `text`, with its LF, CR or CRLF.
std::string_view take_line(std::string_view& text) {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  const auto end =
      static_cast<std::size_t>(std::find_if(text.begin(), text.end(), ends_line) - text.begin());
  const std::string_view line = text.substr(0, end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

/// An empty line, or one that Markdown or a database draws around a table.
bool is_blank(std::string_view line) {
  return is_one_of(line, {"", "```", "```csv", "```tsv", "```text"}) ||
         (line.find_first_not_of("-+|:,;\t ") == line.npos &&
          (line.find("---") != line.npos ||
           (line.starts_with('|') && line.find(':') != line.npos)));
}

/// What libcsv's callbacks fill.
struct Splitting {
  Records records;
  Index most_columns = 0;
  bool is_open = false;    ///< The last record is not yet complete.
  bool has_ditto = false;  ///< Two lone quotes, meant as "the same", have joined their lines.
};

void add_cell(void* data, std::size_t size, void* splitting) {
  auto& [records, most_columns, is_open, has_ditto] = *static_cast<Splitting*>(splitting);
  const std::string_view cell(static_cast<const char*>(data), size);
  const bool by_spaces = records.separator == ' ';  // a run of them is one separator
  if (Record& row = records.rows.back();
      row.width <= most_columns && !(by_spaces && data == nullptr)) {
    has_ditto |= (cell.starts_with(records.separator) || cell.ends_with(records.separator)) &&
                 !by_spaces && cell.find_first_of("\r\n") != cell.npos;
    records.characters += trimmed(cell);
    records.offsets.push_back(static_cast<std::uint32_t>(records.characters.size()));
    ++row.width;
    row.filled = records.cell(row, row.width - 1).empty() ? row.filled : row.width;
  }
}

/// The first `most` records. It feeds libcsv a line at a time, so that each knows its line.
Splitting split(std::string_view text, char separator, const TableOptions& options, Index most) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser, 1U << 20U);
  Splitting state{{.separator = separator}, options.limits.columns};
  std::vector<Record>& rows = state.records.rows;
  std::vector<std::uint32_t>& offsets = state.records.offsets;
  const auto close = [](int, void* own) { static_cast<Splitting*>(own)->is_open = false; };
  std::uint32_t last_used = 0;
  for (std::uint32_t number = 1; !text.empty() && std::ssize(rows) <= most; ++number) {
    const std::string_view line = take_line(text);
    if (!state.is_open && is_blank(trimmed(line))) {
      continue;
    }
    // An inch mark within a line is harmless; a stray quote across lines would swallow rows.
    csv_set_opts(&parser, CSV_EMPTY_IS_NULL | (state.is_open ? CSV_STRICT : 0));
    if (!std::exchange(state.is_open, true)) {
      rows.push_back({.first_cell = static_cast<std::uint32_t>(offsets.size() - 1),
                      .line = number,
                      .set_apart = number > last_used + 1});
    }
    if (csv_parse(&parser, line.data(), line.size(), add_cell, close, &state) < line.size() ||
        state.has_ditto) {
      state.is_open = true;
      break;
    }
    check_limit(rows.back().width, options.limits.columns, "columns", options);
    check_limit(std::ssize(offsets) - 1, options.limits.cells, "cells", options);

    // A lone "" is no blank row, but how pandas writes a missing value in a single column.
    if (!state.is_open && rows.back().filled == 0 && rows.back().width != 1) {
      offsets.resize(rows.back().first_cell + 1);
      rows.pop_back();
    } else {
      last_used = number;
    }
  }
  return state;
}

/// How many records share the commonest width above 1; none if more are a single number.
Index agreement(const Records& sample) {
  std::map<Index, Index> counts;
  Index best = 0;
  for (const Record& row : sample.rows) {
    counts[row.width] += row.width > 1 || looks_like_number(sample.cell(row, 0)) ? 1 : 0;
    best = std::max(best, row.width > 1 ? counts[row.width] : 0);
  }
  return best > counts[1] ? best : 0;
}

/// The record of `split` with the names, if most whole `lines` below it are numbers such as "1,5".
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

char find_separator(std::string_view text, const TableOptions& options) {
  const auto sample = [&](char separator) {
    return split(text, separator, options, sampled_records).records;
  };
  char best = no_separator;
  Index most = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    if (const Index count = agreement(sample(separator)); count > most) {
      best = separator;
      most = count;
    }
  }
  // "1,5" and "1 200" are one number or two. A name of one part shows that they are one.
  if (best == ',') {
    const Records parts = sample(',');
    const Record* name = name_above_numbers(sample(no_separator), parts);
    if (name != nullptr && (name->width == 1 || options.decimal == "comma")) {
      best = no_separator;
    } else if (name != nullptr && text.find(fmt::format("{}, {}", parts.cell(*name, 0),
                                                        parts.cell(*name, 1))) != text.npos) {
      fail(
          "{}: its commas may be decimal marks; pass --decimal comma if so, or else --separator "
          "comma",
          options.file);
    }
  }
  if (best == no_separator) {
    const Records words = sample(' ');
    const Record* name = name_above_numbers(sample(no_separator), words);
    const Index spaced =
        std::count_if(words.rows.begin(), words.rows.end(), [&](const Record& row) {
          return row.width > 1 && looks_like_number(words.cell(row, row.width - 1));
        });
    if (2 * spaced >= std::ssize(words.rows) && words.rows.size() > 1 &&
        (name == nullptr || name->width > 1)) {
      fail(
          "{}: spaces may separate its columns; pass --separator space, or --separator tab if it "
          "has only one",
          options.file);
    }
  }
  return best;
}

}  // namespace

std::string read_file(const TableOptions& options) {
  std::error_code unknown;
  const auto size = static_cast<Index>(std::filesystem::file_size(options.file, unknown));  // or -1
  check_limit(size, options.limits.bytes, "bytes", options);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      options.file == "-" ? stdin : std::fopen(options.file.c_str(), "rb"),
      [](std::FILE* own) { return own == stdin ? 0 : std::fclose(own); });
  std::string text;
  for (std::string piece(1U << 16U, '\0');
       file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0;) {
    text.append(piece, 0, std::fread(piece.data(), 1, piece.size(), file.get()));
    check_limit(std::ssize(text), options.limits.bytes, "bytes", options);
  }
  if (!file || std::ferror(file.get()) != 0) {
    fail("cannot read {}: {}", options.file, std::strerror(errno));
  }
  return text;
}

Records split_records(std::string_view bytes, const TableOptions& options) {
  static const std::map<std::string, char> named{
      {"tab", '\t'}, {"semicolon", ';'}, {"comma", ','}, {"bar", '|'}, {"space", ' '}};
  check_limit(std::ssize(bytes), options.limits.bytes, "bytes", options);
  const std::string decoded = as_utf8(bytes, options);
  const auto text = std::string_view(decoded).substr(decoded.starts_with("\ufeff") ? 3 : 0);
  const char separator =
      options.separator.empty() ? find_separator(text, options) : named.at(options.separator);
  Splitting whole = split(text, separator, options, std::ssize(text));
  if (whole.is_open) {
    fail("{}, line {}: a quote is opened and not closed", options.file,
         whole.records.rows.back().line);
  }
  const std::set<Index> skipped(options.skip_lines.begin(), options.skip_lines.end());
  std::erase_if(whole.records.rows, [&](const Record& row) { return skipped.contains(row.line); });
  return std::move(whole.records);
}

}  // namespace programs
