// A `log_model` that also keeps the names and the open scopes, which later events rely on.
#pragma once

#include "model/log_model.hpp"
#include "model/string_table.hpp"

namespace tscope::eventlog {

struct logged_scope {
  std::uint32_t site;
  std::uint16_t depth;
};

/// The open scopes of each context, and of each engine while it runs none.
class scope_stacks {
public:
  explicit scope_stacks(const log_model& model) : model_(&model) {}

  void on(const event& at, scope_entered entered);
  void on(const event& at, scope_left left) { outside(at.engine, left.depth); }
  void on(const event& /*at*/, const context_stopped& stop) {
    if (stop.why.is_finished() && !by_owner_.empty()) by_owner_.erase(stop.context);
  }
  void on(const event& /*at*/, context_released released) { by_owner_.erase(released.context); }

  /// Outermost first. Those that messages mark are among them.
  [[nodiscard]] std::span<const logged_scope> of(std::uint64_t context) const;
  [[nodiscard]] std::span<const logged_scope> on_engine(std::uint16_t engine) const {
    return of(owner_on(engine));
  }

  /// The site of the scope that a `scope_end` closes, or 0 if the log lacks its beginning.
  [[nodiscard]] std::uint32_t site_ended_by(const event& scope_end) const;

private:
  [[nodiscard]] std::uint64_t owner_on(std::uint16_t engine) const;
  std::vector<logged_scope>& outside(std::uint16_t engine, std::uint16_t depth);

  const log_model* model_;
  std::unordered_map<std::uint64_t, std::vector<logged_scope>> by_owner_;
};

class tracker {
public:
  explicit tracker(const dialect& spoken) : model_(spoken) {}
  tracker(const tracker&) = delete;
  tracker& operator=(const tracker&) = delete;

  /// For every event, in time order. The observer is told first, so that for it a stop still has
  /// its context and an end its scope. False if the observer does not care about the event.
  template <class Observer> bool apply(const event& each, Observer& observer) {
    if (each.kind == id_of("string") || each.kind == id_of("message")) [[unlikely]]
      strings_.add(each);
    scopes_after<Observer> both{&observer, &scopes_};
    model_.apply(each, both);
    return both.has_cared;
  }

  void apply(const event& each) {
    if (each.kind == id_of("string") || each.kind == id_of("message")) [[unlikely]]
      strings_.add(each);
    model_.apply(each, scopes_);
  }

  [[nodiscard]] const dialect& its_dialect() const { return model_.its_dialect(); }
  [[nodiscard]] const string_table& strings() const { return strings_; }
  [[nodiscard]] const marked_scopes& marks() const { return model_.marks(); }
  [[nodiscard]] const scope_stacks& scopes() const { return scopes_; }
  [[nodiscard]] logged_engine engine(std::uint16_t number) const { return model_.engine(number); }

  /// The context that the engine runs, or 0.
  [[nodiscard]] std::uint32_t running_on(std::uint16_t number) const {
    return engine(number).running().value_or(0);
  }

private:
  template <class Observer> struct scopes_after {
    Observer* first;
    scope_stacks* scopes;
    bool has_cared = false;

    template <class Change> void on(const event& at, const Change& change) {
      has_cared = notify(*first, at, change);
      notify(*scopes, at, change);
    }
  };

  log_model model_;
  string_table strings_;
  scope_stacks scopes_{model_};
};

} // namespace tscope::eventlog
