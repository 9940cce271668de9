// MPI's messages that are under way, and who last posted to each. A call that is done with a
// message has waited for that post, if it came during the call. Slices and edges both take that
// from here.
#pragma once

#include "format/mpi_calls.hpp"
#include "model/id_map.hpp"
#include "model/transitions.hpp"

#include <array>

namespace tscope::eventlog::timeline {

/// A `Waker` is as for `wait_tracker`. `Extra` is the user's own, and is not reset.
template <class Waker, class Extra = bool> class message_tracker {
public:
  struct post {
    Waker by{};
    std::uint16_t engine = no_engine;
  };

  struct message {
    std::uint64_t id = 0;
    std::uint32_t users = 0;
    bool has_data = false;
    /// The latest, and the latest from another engine than that.
    std::array<post, 2> posts{};
    Extra extra{};

    /// Null if nobody else has posted.
    [[nodiscard]] const Waker* last_post_for(std::uint16_t engine) const {
      const post& other = posts[posts[0].engine == engine ? 1 : 0];
      return other.engine != no_engine ? &other.by : nullptr;
    }
  };

  /// A log may lack some of a message's users, so one is forgotten once that many more have begun.
  explicit message_tracker(std::size_t most) : most_(most) {}

  /// Its first post is for the caller to fill in.
  message& add(std::uint16_t engine, const message_posted& posted) {
    message* its = messages_.find(posted.id);
    if (its == nullptr) {
      its = &begin(posted.id);
      its->users = posted.users;
    }
    if (its->posts[0].engine != engine) std::swap(its->posts[0], its->posts[1]);
    its->posts[0].engine = engine;
    return *its;
  }

  /// Null if it is unknown. It holds until the next `add`.
  const message* take(const message_done& done) {
    message* const its = messages_.find(done.id);
    if (its == nullptr || (done.flags & only_looks) != 0 || its->users == 0) return its;
    if (--its->users == 0) messages_.erase(done.id);
    return its;
  }

  template <class Archive> void save(Archive& out) const {
    std::vector<message> all;
    messages_.for_each([&](const message& each) { all.push_back(each); });
    out(all);
  }

  template <class Archive> void load(Archive& in) {
    std::vector<message> all;
    in(all);
    *this = message_tracker(most_);
    for (const message& each : all) begin(each.id) = each;
  }

private:
  message& begin(std::uint64_t id) {
    if (latest_ids_.size() < most_)
      latest_ids_.push_back(id);
    else
      messages_.erase(std::exchange(latest_ids_[oldest_++ % most_], id));
    message& fresh = *messages_.insert(id).first;
    fresh.id = id;
    fresh.has_data = false;
    for (post& each : fresh.posts) each.engine = no_engine;
    return fresh;
  }

  std::size_t most_;
  id_map<message> messages_;
  std::vector<std::uint64_t> latest_ids_;
  std::size_t oldest_ = 0;
};

} // namespace tscope::eventlog::timeline
