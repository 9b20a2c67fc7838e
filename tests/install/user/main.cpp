#include <infolith/core/random.hpp>

int main() {
  infolith::Rng rng{1};
  return Eigen::Vector2d(rng.uniform(), rng.uniform()).sum() < 2 ? 0 : 1;
}
