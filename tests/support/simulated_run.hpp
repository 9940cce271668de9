// Logs of made-up runs, with exact times, and beside each the plain graph of its work.
#pragma once

#include "format/encoder.hpp"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tscope::testing {

class simulated_run {
public:
  /// How a conjunct after the first comes to run.
  enum class start : std::uint8_t { stolen, taken_back, overflowed };

  struct work_share {
    eventlog::work_share_kind kind;
    std::uint64_t iterations = 0;
  };

  class strand;
  using body = std::function<void(strand&)>;

  /// A context, with a clock and an engine of its own. Futures must be set earlier in program order
  /// than they are read.
  class strand {
  public:
    void work(std::uint64_t time);
    void par(const std::string& site, const body& first,
             const std::vector<std::pair<start, body>>& rest);
    /// Each round has every member's work, and round N ends at "barrier.c:N". The plain graph
    /// leaves a team out. `shares` has what a round begins with, by its index and a member's.
    void team(const std::string& site, const std::vector<std::vector<std::uint64_t>>& rounds,
              const std::map<std::pair<std::size_t, std::size_t>, work_share>& shares = {});
    void scope(const std::string& name, const body& inside);
    void set(std::uint64_t future);
    void get(std::uint64_t future);
    void block(std::uint64_t time, eventlog::stop_detail why, const std::string& site = "");

    template <eventlog::literal Name, class... Values> void put(const Values&... values) {
      std::array<char, 512> bytes{};
      run_->events_[engine_].append(bytes.data(),
                                    eventlog::encode<Name>(bytes.data(), now_, values...));
    }

  private:
    friend simulated_run;

    explicit strand(simulated_run& run) : run_(&run) {}
    void wait_until(std::uint64_t time, eventlog::stop_detail why);
    void begin();

    simulated_run* run_;
    std::uint16_t engine_ = 0;
    std::uint64_t now_ = 0;
    std::uint16_t depth_ = 0;
    std::size_t last_node_ = 0;
    std::string site_ = "serial";
    std::string scope_;
  };

  explicit simulated_run(const body& root);

  [[nodiscard]] std::string bytes() const;
  [[nodiscard]] std::uint64_t elapsed() const { return elapsed_; }

  /// With the work of the site or scope `faster` divided by `factor`.
  [[nodiscard]] double work(const std::string& faster = "", double factor = 1) const;
  [[nodiscard]] double span(const std::string& faster = "", double factor = 1) const;

private:
  struct node {
    std::uint64_t time = 0;
    std::string site;
    std::string scope;
    std::vector<std::size_t> causes;

    [[nodiscard]] double weight(const std::string& faster, double factor) const {
      return static_cast<double>(time) /
             (site == faster || (scope == faster && !faster.empty()) ? factor : 1);
    }
  };

  std::size_t add(node fresh);
  /// "name.c:12" has that file and line.
  std::uint32_t id_of_site(const std::string& name);

  std::vector<node> nodes_{1};
  std::map<std::uint16_t, std::string> events_;
  std::map<std::string, std::uint32_t> sites_;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::size_t>>
      futures_; ///< when and by what node each was set
  std::uint32_t last_id_ = 0;
  std::uint64_t elapsed_ = 0;
};

using strand = simulated_run::strand;

} // namespace tscope::testing
