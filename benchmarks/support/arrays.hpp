#pragma once

// Arrays that pass between a benchmark binary and its Python driver; see harness.py.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

#include <Eigen/Core>

namespace bench {

inline std::string array_path(const std::string& name) {
  const char* folder = std::getenv("INFOLITH_ARRAYS");
  if (folder == nullptr) {
    throw std::runtime_error("this binary reads its data from its driver: use benchmarks/run");
  }
  return std::string(folder) + "/" + name + ".array";
}

inline Eigen::MatrixXd load(const std::string& name) {
  std::ifstream file;
  file.exceptions(std::ios::failbit);
  file.open(array_path(name), std::ios::binary);
  std::array<std::int64_t, 2> shape{};
  file.read(reinterpret_cast<char*>(shape.data()), sizeof shape);
  Eigen::MatrixXd matrix(shape[0], shape[1]);
  file.read(reinterpret_cast<char*>(matrix.data()), 8 * matrix.size());
  return matrix;
}

inline void save(const std::string& name, const Eigen::MatrixXd& matrix) {
  std::ofstream file;
  file.exceptions(std::ios::failbit);
  file.open(array_path(name), std::ios::binary);
  const std::array<std::int64_t, 2> shape{matrix.rows(), matrix.cols()};
  file.write(reinterpret_cast<const char*>(shape.data()), sizeof shape);
  file.write(reinterpret_cast<const char*>(matrix.data()), 8 * matrix.size());
}

}  // namespace bench
