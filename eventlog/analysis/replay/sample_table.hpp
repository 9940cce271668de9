// Samples by their stacks of functions, in groups that each stand for some of the work.
#pragma once

#include "analysis/profile/cost_centres.hpp"
#include "analysis/replay/loop.hpp"

namespace tscope::eventlog::replay {

/// One for each doubling, from 1.
inline std::uint8_t size_class_of(double work) {
  return static_cast<std::uint8_t>(std::clamp(std::ilogb(work + 1), 0, 62) + 1);
}

class sample_table {
public:
  /// For a group to speak for itself.
  static constexpr std::size_t enough = 4;

  struct function {
    std::string name;
    /// It is not of the C, C++ or Rust library.
    bool is_own;

    /// Code without one goes by its module, as in "[libz.so.1]".
    [[nodiscard]] bool is_module() const { return name.starts_with('[') && name.ends_with(']'); }
    /// Nor is it such as "<tracer>".
    [[nodiscard]] bool has_symbol() const {
      return !is_module() && !(name.starts_with('<') && name.ends_with('>'));
    }
  };

  struct tally {
    std::uint32_t group = none;
    std::uint32_t stack = none;
    std::uint32_t count = 0;
  };

  /// The number of a sample's stack. Beyond a limit, that has only the innermost own function.
  std::uint32_t stack_of(const event& sample, const cost_centre_table& centres);

  /// It gives `none` beyond a limit.
  std::uint32_t new_group();
  void count(std::uint32_t group, std::uint32_t stack);
  void count_in_activity(std::uint64_t base_key, std::uint8_t size_class, std::uint32_t stack);
  void count_under_lock(std::uint32_t lock, std::uint32_t stack);

  /// Steps of one size tend to do one thing, so it is that of the size if that has enough. These
  /// three give `none` if there are no samples.
  [[nodiscard]] std::uint32_t group_of_activity(std::uint64_t base_key,
                                                std::uint8_t size_class) const;
  [[nodiscard]] std::uint32_t group_of_size(std::uint64_t base_key, std::uint8_t size_class) const;
  [[nodiscard]] std::uint32_t group_of_lock(std::uint32_t lock) const;

  [[nodiscard]] std::size_t groups() const { return totals_.size(); }
  [[nodiscard]] const std::vector<function>& functions() const { return functions_; }
  /// Each has its innermost own function first, and then the others once each, from the inside.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& stacks() const { return stacks_; }

  /// Calls `visit(group, stack, share of the group)`.
  template <class Visit> void for_each_share(Visit visit) const {
    tallies_.for_each([&](const tally& each) {
      visit(each.group, each.stack, ratio(each.count, totals_[each.group]));
    });
  }

private:
  std::uint32_t function_of(std::uint32_t centre, const cost_centre_table& centres);
  std::uint32_t group_for(std::uint64_t key);
  [[nodiscard]] std::uint32_t find_group(std::uint64_t key) const;

  std::vector<function> functions_;
  std::map<std::string, std::uint32_t> by_name_;
  std::unordered_map<std::uint32_t, std::uint32_t> by_centre_;
  std::vector<std::vector<std::uint32_t>> stacks_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> by_functions_;
  std::size_t frames_kept_ = 0;
  std::vector<std::uint64_t> totals_; ///< by group
  std::unordered_map<std::uint64_t, std::uint32_t> keyed_groups_;
  id_map<tally> tallies_;
};

} // namespace tscope::eventlog::replay
