// What is measured for each place in the source.
#pragma once

#include "model/id_map.hpp"
#include "model/time_window.hpp"
#include "reader/event.hpp"
#include "timeline/sites/distribution.hpp"

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

namespace tscope::eventlog {

struct site_name {
  std::string title; ///< its label, or else file:line
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  /// It is from a look at a sleeping thread, which stands for others of its waits too.
  bool is_sampled = false;
  /// What its runtime calls the lock that is awaited there, and what helps. Mostly empty.
  std::string lock{};
  std::string remedy{};

  /// "sort.cpp:42", or nothing.
  [[nodiscard]] std::string location() const;
  /// The title, and the location if that says more.
  [[nodiscard]] std::string described() const;
  /// By its title, or by its line and any ending of its file's path.
  [[nodiscard]] bool is_called(const std::string& given) const;
};

/// The longest of some stretches of time, as an example of them.
struct longest_stretch {
  time_window window{0, 0};

  void offer(std::uint64_t from, std::uint64_t to) {
    if (to - from > window.to - window.from) window = {from, to};
  }
};

struct conjunction_figures {
  moments duration;
  /// Of those that are inside no other of the same site.
  std::uint64_t outermost = 0;
  std::uint64_t outermost_duration = 0;
  std::uint64_t work = 0;
  std::uint64_t span = 0;
  std::uint64_t ended_at_home = 0;

  /// Work between two of a team's barriers, when the other members had next to none.
  std::uint64_t solo_work = 0;
  /// In the other rounds, the last member's work over the mean, by the index of the barrier's site.
  std::map<std::uint32_t, std::uint64_t> excess_by_barrier;

  longest_stretch longest;
};

/// Also for the tasks of a site that is no conjunction's.
struct conjunct_figures {
  std::uint64_t sparks = 0;
  std::uint64_t stolen = 0;
  std::uint64_t as_spark = 0;
  std::uint64_t blocked = 0;
  std::uint64_t runnable = 0;
  std::uint64_t until_join = 0;
  /// Each one's work, with that of the conjunctions inside it.
  moments size;
  octaves sizes;
  longest_stretch longest;
};

struct future_figures {
  std::uint64_t count = 0;
  std::uint64_t reads = 0;
  std::uint64_t suspended = 0;
  std::int64_t read_minus_set = 0;
  std::uint64_t blocked = 0;
  std::uint64_t sets_in_conjuncts = 0;
  std::uint64_t set_to_conjunct_end = 0;
  longest_stretch longest_wait;
};

struct scope_figures {
  moments duration;
  quantiles durations;
  /// Of those that are inside no other of the same site.
  std::uint64_t total = 0;
  std::uint64_t running = 0;
};

struct site_figures {
  /// Work for which it is the innermost conjunction or task, and the part on the critical path.
  std::uint64_t own_work = 0;
  std::uint64_t critical = 0;
  /// The same as the innermost scope.
  std::uint64_t own_in_scope = 0;
  std::uint64_t critical_in_scope = 0;
  /// What waiting for its futures or dependences adds to the critical path.
  std::uint64_t handed_on = 0;
  conjunction_figures conjunctions;
  conjunct_figures conjuncts;
  future_figures futures;
  scope_figures scopes;
  moments lock_waits;
  longest_stretch longest_lock_wait;
};

struct site {
  std::uint32_t index = 0;
  /// Its conjuncts are threads, as in OpenMP's regions.
  bool is_of_team = false;
  /// Its scopes are marked by messages.
  bool is_marked = false;
  /// Into how many each of its conjuncts could be cut.
  std::uint32_t pieces = 1;
  level running;
  level runnable;
  site_figures figures;
  site_name name;

  [[nodiscard]] bool is_of_tasks() const { return figures.conjunctions.duration.count == 0; }
  [[nodiscard]] std::uint64_t count() const {
    return is_of_tasks() ? figures.conjuncts.sparks : figures.conjunctions.duration.count;
  }
  [[nodiscard]] std::uint64_t work() const {
    // Own work is the greater by what engines do between one conjunct and the next.
    return std::max(figures.own_work, figures.conjunctions.work);
  }
};

/// For a sentence. It is empty for the site of all that has none.
inline std::string at_site(const site& place) {
  return place.index != 0
             ? " at " + place.name.described() + (place.name.is_sampled ? " (sampled)" : "")
             : "";
}

/// Sites by the log's ids. Those with one name and location are one site, as are a template's
/// instantiations, and the ranks of a merged log.
class site_table {
public:
  /// Site 0 is the code outside any conjunction.
  static constexpr std::string_view serial_name = "serial";

  /// It keeps memory bounded for a program that makes up a name for each scope.
  static constexpr std::size_t most_sites = 10'000;

  site_table();

  /// For `string`, `site`, `site_callers`, `site_meaning` and `message` events, in any order,
  /// before the first look-up. False if the event adds nothing.
  bool define(const event& each);

  site& by_id(std::uint32_t id) {
    site** found = by_id_.find(id);
    return found != nullptr ? **found : add(id);
  }

  /// Several of the log's sites are one here, and each has callers of its own. They may be empty.
  [[nodiscard]] std::string callers_of(std::uint32_t id) const;
  site& serial() { return sites_.front(); }
  std::deque<site>& all() { return sites_; }

  void forget_counts();

private:
  site& add(std::uint32_t id);
  site& add_named(site_name name);

  std::unordered_map<std::uint32_t, site_name> names_;
  std::unordered_map<std::uint32_t, std::string> callers_;
  std::size_t names_size_ = 0;
  std::deque<site> sites_;
  id_map<site*> by_id_;
  std::map<std::string, site*> by_description_;
};

} // namespace tscope::eventlog
