// Scopes that a program marks with the messages "START name" and "STOP name", as for
// ghc-events-analyze. A number before the name tells apart several that are open at once.
//
// Unlike other scopes, they need not nest, and another thread may stop one. So each has its own
// start for its duration, and is also on its starter's stack, which says whose work it is.
#pragma once

#include "model/transitions.hpp"

#include <map>
#include <string>
#include <vector>

namespace tscope::eventlog {

struct scope_mark {
  bool is_start = false;
  std::string_view number;
  std::string_view name;

  /// A hash of the name, above the ids that logs use.
  [[nodiscard]] std::uint32_t site() const;
};

/// Null for any other message.
std::optional<scope_mark> scope_mark_in(std::string_view message);

constexpr bool is_marked_site(std::uint32_t site) {
  return site >> 31U != 0;
}

class marked_scopes {
public:
  /// A context, or an engine while it runs none.
  using owner = std::uint64_t;
  static owner owner_on(std::uint16_t engine, const logged_engine& state) {
    return state.running().value_or(0) != 0 ? state.running().value_or(0)
                                            : std::uint64_t{1} << 32U | engine;
  }

  /// Null if the owner's stack is full, which loses only the work by scope.
  std::optional<scope_entered> start(owner by, const scope_mark& mark, const event& message);

  /// Of the stopper's latest such scope, or else another's. Null if there is none.
  std::optional<std::pair<owner, marked_scope_ended>> stop(owner by, const scope_mark& mark);

  /// How to take the stopped scopes off a stack: leave the first, and enter again those after it
  /// that go on.
  struct unwinding {
    scope_left left;
    std::vector<scope_entered> entered;
  };
  std::optional<unwinding> unwind(owner whose);

  void end_owner(owner whose, std::uint64_t time);

  [[nodiscard]] bool is_empty() const { return stacks_.empty(); }

  /// The messages that started those on its stack, outermost first.
  [[nodiscard]] std::vector<std::string_view> starts_of(owner whose) const;

  /// Those that are never stopped last as long as their owner, or else until `end`.
  [[nodiscard]] std::vector<std::pair<std::uint64_t, marked_scope_ended>>
  unstopped(std::uint64_t end) const;

private:
  struct key {
    std::uint32_t site;
    std::string number;
    owner by;
    std::uint64_t order;

    auto operator<=>(const key&) const = default;
  };

  struct open_scope {
    marked_scope_ended figures;
    std::optional<std::uint64_t> owner_ended_at;
  };

  struct frame {
    key which;
    std::string message;
  };

  std::map<key, open_scope> open_;
  std::map<owner, std::vector<frame>> stacks_;
  std::uint64_t started_ = 0;
};

} // namespace tscope::eventlog
