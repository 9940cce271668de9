// The groups of rules that `validator` applies. docs/tools.md lists each rule by its name.
#pragma once

#include "model/event_meaning.hpp"
#include "model/log_facts.hpp"

#include <fmt/core.h>

#include <functional>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace tscope::eventlog {

struct finding {
  std::uint64_t time = 0;
  std::uint64_t offset = 0;
  std::uint16_t engine = no_engine;
  std::string_view rule;
  std::string text;
};

/// What each group knows of the log, and where its findings go.
struct judge {
  const header* declared;
  const log_facts* facts;
  std::function<void(const finding&)> report;

  template <class... Values>
  [[gnu::cold]] void object(const event& where, std::string_view rule,
                            fmt::format_string<Values...> text, Values&&... values) const {
    report({where.time, where.offset, where.engine, rule,
            fmt::format(text, std::forward<Values>(values)...)});
  }

  [[nodiscard]] bool is_by(writer_kind writer) const { return facts->writer() == writer; }
};

/// Contexts, the engines that run them, and collections.
class context_rules {
public:
  explicit context_rules(const judge& court) : judge_(&court) {}
  void check(const event& each);
  void check_end();

private:
  enum class spark_phase : std::uint8_t { not_for_sparks, needs_spark, has_spark };

  struct context {
    std::uint64_t stopped_at = 0;
    std::uint64_t stop_offset = 0;
    std::uint16_t engine = no_engine; ///< where it runs, or last ran
    bool is_running = false;
    spark_phase sparks = spark_phase::not_for_sparks;
  };

  struct engine {
    event run; ///< the last `context_run`, without its payload
    std::uint32_t running = 0;
    bool is_running = false;
    bool in_gc = false;
  };

  context* find(const event& each, std::string_view doing);
  void create(const event& each);
  void run(const event& each, engine& host);
  void stop(const event& each, engine& host);
  void check_hand_off(const event& each, const context& moved);
  void collect(const event& each, engine& host);

  const judge* judge_;
  std::unordered_map<std::uint32_t, context> contexts_;
  std::vector<engine> engines_;
  /// The numbers that have been created, as ranges from first to last.
  std::map<std::uint32_t, std::uint32_t> used_numbers_;
  bool has_overflowed_ = false;
};

/// Sparks, conjunctions, futures and scopes: each is created, and causes come before effects.
class work_rules {
public:
  explicit work_rules(const judge& court) : judge_(&court) {}
  void check(const event& each);

private:
  struct item {
    std::uint64_t time = 0; ///< of its latest cause
    std::uint16_t engine = 0;
    bool is_set = false;
  };
  using table = std::unordered_map<std::uint64_t, item>;

  void add(table& items, std::uint64_t key, const event& each, std::string_view what);
  item* find(table& items, std::uint64_t key, const event& each, std::string_view what);
  void check_after(const item& cause, const event& each, std::string_view what);
  void take_spark(const event& each, std::uint16_t creator, std::uint32_t number);
  void check_conjunction(const event& each);
  void check_future(const event& each);
  void check_counters(const event& each);

  const judge* judge_;
  table sparks_;
  table conjunctions_;
  table futures_;
  std::unordered_map<std::uint16_t, spark_totals> counters_;
  bool has_overflowed_ = false;
};

/// Engines and threads, and what ThreadScope and ghc-events need in order to read a log at all.
class viewer_rules {
public:
  explicit viewer_rules(const judge& court) : judge_(&court) {}
  void check_header();
  void check(const event& each);

private:
  void check_text(const event& each);
  void check_engine(const event& each);
  void check_thread(const event& each);

  const judge* judge_;
  std::unordered_set<std::uint16_t> live_engines_;
  std::unordered_map<std::uint64_t, std::uint64_t> thread_of_task_;
  std::unordered_set<std::uint64_t> live_threads_;
  /// Threads and tasks that ended in the current microsecond, with the offset of that event.
  std::unordered_map<std::uint64_t, std::uint64_t> just_ended_;
  std::uint64_t microsecond_ = 0;
};

} // namespace tscope::eventlog
