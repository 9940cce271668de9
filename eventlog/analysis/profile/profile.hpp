// Samples and counters, summed over any number of logs.
#pragma once

#include "analysis/profile/cost_centres.hpp"
#include "analysis/profile/sample_marks.hpp"
#include "format/kinds.hpp"
#include "model/event_filter.hpp"

#include <functional>
#include <map>
#include <set>

namespace tscope::eventlog {

struct weight {
  std::uint64_t samples = 0;
  std::uint64_t time = 0;

  weight& operator+=(const weight& more) {
    samples += more.samples;
    time += more.time;
    return *this;
  }
};

/// A row of the profile. Static functions of one name are told apart by their files.
struct profiled_function {
  std::string name;
  std::string module;
  std::string file;
  bool is_own = false;
};

struct profiled_scope {
  std::string name;
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  auto operator<=>(const profiled_scope&) const = default;
};

struct stack_frame {
  std::uint32_t function = 0;
  std::uint32_t line = 0;

  auto operator<=>(const stack_frame&) const = default;
};

struct sampled_state {
  std::vector<stack_frame> frames;   ///< innermost first, and never none
  std::vector<std::uint32_t> scopes; ///< outermost first
  bool is_in_gc = false;
  /// It is at a cache line that another thread uses too.
  bool is_contended = false;

  auto operator<=>(const sampled_state&) const = default;
};

struct profile {
  std::vector<profiled_function> functions;
  std::vector<profiled_scope> scopes;
  std::map<sampled_state, weight> states;
  weight total;
  weight in_gc;
  /// Also those that the filters left out.
  std::uint64_t samples_seen = 0;
  std::map<std::string, std::uint64_t> counters;
};

/// For each log: `begin_log`, every event to `preview` in any order, and then to `add` in time
/// order.
class profile_builder {
public:
  struct choice {
    number_set engines;
    number_set contexts;
    bool only_serial = false;
    /// Instantiations that match keep rows of their own.
    std::optional<text_pattern> split;
  };

  explicit profile_builder(choice wanted) : wanted_(std::move(wanted)) {}

  void begin_log(const header& declared) { log_ = std::make_unique<one_log>(declared); }

  void preview(const event& each) {
    if (const traits its = traits_of(each.kind); its.is(role::definition) || its.is(role::point))
        [[unlikely]]
      note(each);
  }

  /// Whether the log needs its second pass.
  [[nodiscard]] bool has_anything() const { return log_->has_anything; }

  /// For this log, before its second pass.
  void set_window(time_window wanted) { log_->window = wanted; }

  /// Likewise. It counts the log's samples from 0, and is sorted.
  void keep_only(std::vector<std::uint32_t> samples) { log_->kept = std::move(samples); }

  /// It is told of each sample that counts, with the context that ran. The state stays in place.
  using watcher = std::function<void(std::uint64_t time, std::uint16_t engine,
                                     std::uint32_t context, const sampled_state&)>;
  void watch_with(watcher given) { watcher_ = std::move(given); }

  void add(const event& each);

  void on(const event& at, const context_ran& /*ran*/) { log_->spinning.erase(at.engine); }
  void on(const event& at, const context_stopped& stopped) {
    if (stopped.why == spinning) log_->spinning.insert(at.engine);
  }

  [[nodiscard]] const profile& result() const { return result_; }

private:
  struct one_log {
    explicit one_log(const header& declared) : state(dialect(declared)) {}

    time_window window;
    std::optional<std::vector<std::uint32_t>> kept;
    std::uint32_t samples_seen = 0;
    cost_centre_table centres;
    std::unordered_map<std::uint32_t, stack_frame> frames;
    std::unordered_map<std::uint32_t, profiled_scope> sites;
    std::unordered_map<std::uint32_t, std::uint64_t> counter_totals;
    tracker state;
    sample_marker marks;
    /// The engines whose contexts are stopped for it.
    std::set<std::uint16_t> spinning;
    std::uint16_t engines = 0; ///< seen so far
    /// GHC's, should a log not say.
    std::uint64_t interval = 1'000'000;
    bool has_anything = false;
  };

  void note(const event& each);
  void add_sample(const event& sample);
  void add_count(const event& counter);
  [[nodiscard]] bool is_alone(std::uint16_t engine) const;
  stack_frame frame_for(const cost_centre& centre, bool is_own = false);
  std::uint32_t scope_for(std::uint32_t site);

  choice wanted_;
  watcher watcher_;
  std::unique_ptr<one_log> log_;
  profile result_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> function_numbers_;
  std::map<profiled_scope, std::uint32_t> scope_numbers_;
};

} // namespace tscope::eventlog
