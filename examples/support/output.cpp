#include "support/output.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include <csv.h>
#include <unistd.h>

#include "support/text.hpp"

namespace programs {
namespace {

std::string padding(std::string_view text, Index width) {
  return std::string(static_cast<std::size_t>(width - display_width(text)), ' ');
}

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) {
    text.insert(text.begin(), '\'');
  }
  text = printable(text);
  std::string cell(csv_write(nullptr, 0, text.c_str(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.c_str(), text.size());
  return cell;
}

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  void show(const infolith::Progress& progress) {
    if (progress.done >= progress.total) {
      wipe();
    } else if (Clock::now() >= next_) {
      const double share = static_cast<double>(progress.done) / static_cast<double>(progress.total);
      const std::string filled = bar(share, 30);
      fmt::print(stderr, "\x1b[K{:3.0f}% |{}{}| {}\r", 100 * share, filled, padding(filled, 30),
                 printable(progress.stage));
      next_ = Clock::now() + pause;
      drawn_ = true;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds pause{100};

  void wipe() {
    if (std::exchange(drawn_, false)) {
      std::fputs("\x1b[K", stderr);
    }
  }

  Clock::time_point next_ = Clock::now() + pause;
  bool drawn_ = false;
};

}  // namespace

std::string bar(double share, Index width) {
  constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const double filled = share > 0 ? std::min(share, 1.0) * static_cast<double>(width) : 0;
  auto left = static_cast<std::size_t>(std::lround(8 * filled));
  std::string result;
  for (; left >= 8; left -= 8) {
    result += "█";
  }
  return result + eighths[left];
}

void print_table(const std::vector<std::string>& header, const TextRows& rows) {
  TextRows lines{header};
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<Index> widths(header.size());
  std::vector<bool> numeric(header.size(), true);
  for (std::vector<std::string>& line : lines) {
    line.resize(header.size());
    for (std::size_t column = 0; column < line.size(); ++column) {
      std::string& cell = line[column];
      cell = printable(cell);
      widths[column] = std::max(widths[column], display_width(cell));
      if (&line != lines.data() && !looks_like_number(cell) && !is_missing_number(cell)) {
        numeric[column] = false;
      }
    }
  }
  for (const std::vector<std::string>& line : lines) {
    std::string text;
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string spaces = padding(line[column], widths[column]);
      text += "  ";
      text += numeric[column] ? spaces + line[column] : line[column] + spaces;
    }
    fmt::print("{}\n", text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

std::string csv_line(const std::vector<CsvCell>& cells) {
  std::string line;
  for (const CsvCell& cell : cells) {
    line += &cell == cells.data() ? "" : ",";
    const double* number = std::get_if<double>(&cell);
    line += number != nullptr ? fmt::format("{}", *number) : csv_text(std::get<std::string>(cell));
  }
  return line + "\n";
}

void write_file(const std::string& path, const std::string& text) {
  if (path == "-") {
    fmt::print("{}", text);
    return;
  }
  // A file is replaced at once by a finished copy. A pipe or a device is written as it is.
  namespace fs = std::filesystem;
  std::error_code error;
  const bool in_place = fs::exists(path, error) && !fs::is_regular_file(path, error);
  const fs::path target = in_place ? fs::path(path) : fs::weakly_canonical(path, error);
  const fs::path draft =
      in_place ? target : fs::path(fmt::format("{}.{}.part", target.string(), getpid()));
  error.clear();
  if (!(std::ofstream(draft, std::ios::binary) << text << std::flush)) {
    error.assign(errno, std::generic_category());
  } else if (!in_place) {
    fs::rename(draft, target, error);
  }
  if (error) {
    const std::string cause = error.message();
    if (!in_place) {
      fs::remove(draft, error);
    }
    fail("cannot write {}: {}", path, cause);
  }
}

infolith::ProgressCallback progress_bar() {
  if (isatty(STDERR_FILENO) == 0) {
    return {};
  }
  return [line = std::make_shared<ProgressLine>()](const infolith::Progress& progress) {
    line->show(progress);
    return true;
  };
}

}  // namespace programs
