#pragma once

// The histories of several roll-outs, with each distinct action listed once.

#include <unordered_map>
#include <vector>

#include <boost/container_hash/hash.hpp>

#include <infolith/core/bytes.hpp>
#include <infolith/detail/belief/update.hpp>

namespace infolith::detail {

class Histories {
 public:
  struct Action {
    SharedChannel channel;
    Index uses = 0;
  };

  struct Step {
    std::shared_ptr<const Observation> seen;
    Index action = 0;
  };

  struct History {
    Stored truth;
    Index label = 0;  ///< The class of its target, if it has one.
    std::vector<Step> steps{};
  };

  void begin(Stored truth, Index label) { all_.push_back({std::move(truth), label}); }

  /// Extends the newest history. Actions with one `key` predict alike, unless it is empty.
  void add(std::shared_ptr<const Observation> seen, const Bytes& key) {
    const Index fresh = std::ssize(actions_);
    const Index action = key.empty() ? fresh : by_key_.emplace(key, fresh).first->second;
    if (action == fresh) {
      actions_.push_back({seen->channel});
    }
    ++at(actions_, action).uses;
    ++steps_;
    all_.back().steps.push_back({std::move(seen), action});
  }

  [[nodiscard]] const std::vector<History>& all() const { return all_; }
  [[nodiscard]] const std::vector<Action>& actions() const { return actions_; }
  /// Of all histories together. Results for them come history by history.
  [[nodiscard]] Index steps() const { return steps_; }

 private:
  std::vector<History> all_;
  std::vector<Action> actions_;
  std::unordered_map<Bytes, Index, boost::hash<Bytes>> by_key_;
  Index steps_ = 0;
};

}  // namespace infolith::detail
