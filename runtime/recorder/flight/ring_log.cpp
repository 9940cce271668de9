#include "recorder/flight/ring_log.hpp"

#include "reader/time_order.hpp"
#include "rewrite/log_output.hpp"
#include "rewrite/mender.hpp"

#include <unordered_set>

namespace tscope::recorder {
namespace {

using namespace eventlog;

/// Finds the scopes that each context is in as the window opens.
class opening_scopes {
public:
  explicit opening_scopes(std::uint64_t from) : from_(from) {}

  void add(const event& each) {
    if (each.engine == no_engine) return;
    engine& host = engines_[each.engine];
    const bool is_before = each.time < from_;
    if (each.kind == id_of("context_run")) {
      host = {get<"context_run", "context">(each), is_before};
      if (!is_before) host.is_first_run = !is_known(host.running);
      if (host.is_first_run) by_context_.erase(host.running);
    } else if (each.kind == id_of("context_stop")) {
      if (!is_before) known_.insert(host.running);
      host = {};
    } else if (host.running == 0 || !host.is_first_run) {
      return;
    } else if (each.kind == id_of("scope_reminder") ||
               (is_before && each.kind == id_of("scope_begin"))) {
      const std::uint16_t depth = get<"scope_begin", "depth">(each);
      outside(host.running, depth).push_back({get<"scope_begin", "site">(each), depth});
    } else if (is_before && each.kind == id_of("scope_end")) {
      outside(host.running, get<"scope_end", "depth">(each));
    }
  }

  /// As events of the distant past.
  void tell(event_sink& out) const {
    for (const auto& [context, scopes] : by_context_) {
      out.make<"context_run">(0, 0, context);
      for (const logged_scope& each : scopes) out.make<"scope_begin">(0, 0, each.site, each.depth);
      out.make<"context_stop">(0, 0, context, stop_status::yield, stop_detail::none);
    }
  }

private:
  struct engine {
    std::uint32_t running = 0;
    /// No earlier run of the context reaches into the window.
    bool is_first_run = false;
  };

  [[nodiscard]] bool is_known(std::uint32_t context) const { return known_.contains(context); }

  std::vector<logged_scope>& outside(std::uint32_t context, std::uint16_t depth) {
    std::vector<logged_scope>& scopes = by_context_[context];
    while (!scopes.empty() && scopes.back().depth >= depth) scopes.pop_back();
    return scopes;
  }

  std::uint64_t from_;
  std::unordered_map<std::uint16_t, engine> engines_;
  std::map<std::uint32_t, std::vector<logged_scope>> by_context_;
  std::unordered_set<std::uint32_t> known_;
};

/// Leaves out the reminders, and what `opening_scopes` stands for.
class mender_input final : public event_sink {
public:
  mender_input(mender& next, std::uint64_t from) : next_(&next), from_(from) {}

  void put(const event& each) override { next_->add(each); }
  void order_after(std::uint16_t /*engine*/) override {}
  void finish() override { next_->end(); }

  /// False once the window is past.
  bool add_recorded(const event& each) {
    if (each.kind == id_of("scope_reminder") ||
        (each.time < from_ && traits_of(each.kind).is(role::scope)) || repeats_label(each))
      return true;
    return next_->add(each);
  }

private:
  bool repeats_label(const event& each) {
    if (each.kind != id_of("context_label")) return false;
    std::string& known = labels_[get<"context_label", "context">(each)];
    // A reminder has only the start of a long label.
    const bool is_same = known == each.payload() ||
                         (each.size > 100 && std::string_view(known).starts_with(each.payload()));
    if (!is_same) known = each.payload();
    return is_same;
  }

  mender* next_;
  std::uint64_t from_;
  std::unordered_map<std::uint32_t, std::string> labels_;
};

} // namespace

void mend_rings(std::string_view raw, time_window window,
                const std::function<void(std::string_view)>& write) {
  std::uint32_t seen = 0;
  const auto show_life = [&] {
    if (++seen % 0x10000U == 0) write({});
  };
  memory_source source(raw);
  scanner log(source);
  log_facts known(log.declared());
  time_order events(log, {}, [&](const event& each) {
    known.add(each);
    show_life();
  });
  if (log.fault_count() != 0) known.set_damaged();

  const type_table types = type_table::for_mending(known.its_dialect());
  log_output file(types, write);
  file.keep_close_events_in_order(false);
  mender mended(known, {window, {}}, file);
  mender_input input(mended, window.from);
  if (window.from != 0 && known.engines() != 0) {
    opening_scopes scopes(window.from);
    for (const event* each = events.next(); each != nullptr; each = events.next(), show_life())
      scopes.add(*each);
    scopes.tell(input);
    events.rewind();
  }
  for (const event* each = events.next(); each != nullptr && input.add_recorded(*each); show_life())
    each = events.next();
  input.finish();
  file.finish();
}

} // namespace tscope::recorder
