// What a log has said so far that later events rely on. Give it every event, in time order.
#pragma once

#include "reader/event.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace tscope::eventlog {

/// Interned strings, up to a total that keeps memory bounded.
class string_table {
public:
  void add(const event& definition);

  /// Null if the log has not defined it.
  [[nodiscard]] const std::string* find(std::uint64_t id) const;

private:
  std::unordered_map<std::uint64_t, std::string> by_id_;
  std::size_t memory_ = 0;
};

class tracker {
public:
  struct open_scope {
    std::uint32_t site;
    std::uint16_t depth;
  };

  /// Call it after using the event, so that a stop still has its context and an end its scope.
  void apply(const event& each) {
    constexpr std::uint64_t standard_kinds = 1U << id_of("context_run") |
                                             1U << id_of("context_stop") |
                                             std::uint64_t{1} << id_of("string");
    if (each.kind >= 64 ? each.kind >= id_of("context_release")
                        : (standard_kinds >> each.kind & 1U) != 0)
      update(each);
  }

  [[nodiscard]] const string_table& strings() const { return strings_; }

  /// The context that the engine runs, or 0.
  [[nodiscard]] std::uint32_t running_on(std::uint16_t engine) const {
    return engine < running_.size() ? running_[engine] : 0;
  }

  /// Outermost first: those of the engine's context, or with none, of the engine.
  [[nodiscard]] std::span<const open_scope> scopes_on(std::uint16_t engine) const;

  [[nodiscard]] std::span<const open_scope> scopes_of(std::uint64_t context) const;

  /// The site of the scope that a `scope_end` closes, or 0 if the log lacks its beginning.
  [[nodiscard]] std::uint32_t site_ended_by(const event& scope_end) const;

private:
  void update(const event& each);
  [[nodiscard]] std::uint64_t scope_owner(std::uint16_t engine) const;
  std::vector<open_scope>& scopes_outside(std::uint16_t engine, std::uint16_t depth);

  string_table strings_;
  std::vector<std::uint32_t> running_;
  std::unordered_map<std::uint64_t, std::vector<open_scope>> scopes_;
};

} // namespace tscope::eventlog
