// What an OpenMP team does from one barrier to the next, and how long a team of another size would
// take for it.
#pragma once

#include "timeline/sites/sites.hpp"

#include <span>

namespace tscope::eventlog::replay {

inline constexpr std::uint32_t none = ~0U;

struct member_work {
  /// What a larger team would share, and what is in `single` or `master`.
  double shared = 0;
  double alone = 0;
};

/// Consecutive chunks of a dynamic or guided loop.
struct chunk_group {
  std::uint64_t began_at = 0;
  double count = 0;
  double iterations = 0;
  double work = 0;
  double longest = 0;
};

struct loop {
  struct member_step {
    std::uint32_t member;
    std::uint32_t step;
  };

  const site* region = nullptr;
  /// In the order of their numbers in the team.
  std::vector<member_work> members;
  std::vector<member_step> steps;
  /// In the order in which they were handed out. Without any, the loop is static.
  std::vector<chunk_group> chunks;
  bool is_guided = false;
  /// These are 0 where the log does not show them.
  std::uint64_t iterations = 0;
  std::uint64_t chunk_size = 0;

  /// If only the first few members have work, their number. Otherwise 0.
  [[nodiscard]] std::uint64_t likely_iterations() const;
};

enum class sharing : std::uint8_t {
  by_its_schedule,
  /// As evenly as the iterations that are known allow.
  evenly,
};

/// `members` stands in for the loop's own, so that some can be faster.
double time_of(const loop& shape, std::span<const member_work> members, std::uint64_t team_size,
               sharing how);

} // namespace tscope::eventlog::replay
