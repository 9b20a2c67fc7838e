#pragma once

// Runs a built program as a user would.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "support/catch.hpp"

namespace infolith::test {

struct ProgramRun {
  int status = 0;  ///< Above 128 after a crash.
  std::string output;
  std::string messages;  ///< Standard error.

  /// The output of a run that must have succeeded.
  [[nodiscard]] nlohmann::json json() const {
    INFO(messages);
    REQUIRE(status == 0);
    return nlohmann::json::parse(output);
  }
};

/// Writes a file into the build folder and returns its path.
inline std::string scratch_file(const std::string& name, const std::string& text = "") {
  std::filesystem::create_directories(INFOLITH_SCRATCH_DIR);
  std::string path = INFOLITH_SCRATCH_DIR "/" + name;
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

inline std::string file_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// The path of public data such as "data/hitters.csv", or nothing and a visible warning.
inline std::optional<std::string> shared_path(const std::string& name) {
  std::string path = INFOLITH_SHARED_DIR "/" + name;
  if (!std::filesystem::exists(path)) {
    WARN("SKIPPED: ../shared/" << name << " is absent");
    return std::nullopt;
  }
  return path;
}

inline ProgramRun run_program(const std::string& name, const std::vector<std::string>& arguments) {
  const auto word = [](const std::string& text) {
    std::string result = " '";
    for (const char letter : text) {
      result += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return result + "'";
  };
  std::string command = INFOLITH_EMULATOR + word(INFOLITH_PROGRAM_DIR "/" + name);
  for (const std::string& argument : arguments) {
    command += word(argument);
  }
  const std::string output = scratch_file("output");
  const std::string messages = scratch_file("messages");
  command += " </dev/null >" + word(output) + " 2>" + word(messages);
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), file_text(output),
          file_text(messages)};
}

}  // namespace infolith::test
