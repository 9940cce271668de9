// What an event is to a tool that does not look at its fields.
#pragma once

#include <cstdint>

namespace tscope::eventlog {

/// It decides what becomes of the event when a log is cut, merged or thinned.
enum class role : std::uint8_t {
  unknown,      ///< not in the schema
  framing,      ///< part of the file's structure
  definition,   ///< gives meaning to an id, for the rest of the log
  process,      ///< says something that holds for the whole process
  membership,   ///< opens or closes an engine, its place in a set, or an OS thread
  context,      ///< about one context, whose number comes first
  schedule,     ///< changes what an engine does
  gc,           ///< part of a collection that stops its engine
  spark_start,  ///< a context takes a spark, in a form that ThreadScope knows
  spark_detail, ///< every spark, conjunction or future has some, so they are most of a large log
  scope,
  gauge,   ///< a level or a running total, which the next of its kind replaces
  account, ///< the kernel's totals for a thread or the process
  message, ///< text for people, of which an overview keeps a share
  marker,  ///< the same, with a share of its own
  extent,  ///< says that the log is a part of a run
  point,   ///< nothing else depends on it
};

/// The first three are what ThreadScope and ghc-events require of an event.
enum class needs : std::uint8_t {
  nothing = 0,
  engine = 1, ///< it is in an engine's block
  utf8 = 2,   ///< all that follows its numbers is UTF-8
  order = 4,  ///< within a microsecond, it keeps its order with other engines' events
  caveat = 8, ///< it shows that the log lacks events, which every answer must allow for
};

constexpr needs operator|(needs left, needs right) {
  return static_cast<needs>(static_cast<unsigned>(left) | static_cast<unsigned>(right));
}

/// It has no default, so that a row of the schema that lacks its role does not compile.
class traits {
public:
  constexpr traits(role its_role, needs its_needs = needs::nothing)
      : role_(its_role), needs_(its_needs) {}

  [[nodiscard]] constexpr role its_role() const { return role_; }
  [[nodiscard]] constexpr bool is(role wanted) const { return role_ == wanted; }
  [[nodiscard]] constexpr bool has(needs wanted) const {
    return (static_cast<unsigned>(needs_) & static_cast<unsigned>(wanted)) != 0;
  }

private:
  role role_;
  needs needs_;
};

} // namespace tscope::eventlog
