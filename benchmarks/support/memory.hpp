#pragma once

#include <fstream>
#include <string>

namespace bench {

/// This process's peak resident memory. getrusage would count that of the driver that started it.
inline double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

}  // namespace bench
