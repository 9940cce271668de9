#include "index/live_state.hpp"

#include "model/limits.hpp"
#include "model/run_model.hpp"
#include "rewrite/memberships.hpp"
#include "timeline/slices/packing.hpp"

namespace tscope::eventlog::index {

class live_state::writer final : public event_sink {
public:
  void put(const event& each) override {
    const event_head head{each.size, each.id, each.kind, each.engine};
    bytes.append(reinterpret_cast<const char*>(&head), sizeof head);
    bytes += each.payload();
  }
  void order_after(std::uint16_t /*engine*/) override {}
  void finish() override {}

  void put_made_up(std::uint16_t kind, std::uint16_t on, std::string_view payload = "") {
    put({.data = payload.data(),
         .size = static_cast<std::uint16_t>(payload.size()),
         .id = id_by_kind,
         .kind = kind,
         .engine = on});
  }

  std::string bytes;
};

live_state::live_state(const log_facts& facts)
    : facts_(&facts), state_(facts.its_dialect()), openings_(facts), engines_(facts.engines()) {}

void live_state::add(const event& each) {
  const traits its = traits_of(each.kind);
  openings_.add(each);
  if (its.is(role::spark_detail) || each.kind == id_of("string")) return;
  if (each.engine == no_engine && its.has(needs::engine)) return;
  if (its.is(role::gauge) || its.is(role::membership) || its.is(role::account)) [[unlikely]]
    add_other(each);
  else
    state_.apply(each, *this);
}

void live_state::add_other(const event& each) {
  const traits its = traits_of(each.kind);
  if (its.is(role::gauge) && each.engine != no_engine) {
    engines_[each.engine].gauges[each.kind] = kept_event(each);
  } else if (each.kind == id_of("thread_account")) {
    const std::uint64_t thread = get<"thread_account", "tid">(each);
    accounts_.erase(thread);
    const auto state = static_cast<account_state>(get<"thread_account", "state">(each));
    if (state != account_state::ended && accounts_.size() < max_tracked)
      accounts_.emplace(thread, each);
  } else if (its.is(role::membership) && each.kind != id_of("thread_migrate")) {
    const auto subject = memberships::key_of(each);
    if (each.kind != subject.first)
      memberships_.erase(subject);
    else if (memberships_.size() < max_tracked)
      memberships_.try_emplace(subject, each);
  }
}

live_state::context* live_state::context_for(std::uint32_t number, std::uint16_t on) {
  if (context* known = contexts_.find(number)) return known;
  if (contexts_.size() >= most_alive_in(*facts_) || on == no_engine) return nullptr;
  return &(*contexts_.insert(number).first = {number, on});
}

void live_state::on(const event& at, const context_ran& ran) {
  engines_[at.engine].last_idle_event = 0;
  context* its = context_for(ran.context, at.engine);
  if (its == nullptr) return;
  its->engine = at.engine;
  its->is_queued = false;
}

void live_state::on(const event& at, const context_stopped& stopped) {
  engines_[at.engine].last_idle_event = 0;
  if (stopped.why.is_finished()) {
    contexts_.erase(stopped.context);
  } else if (context* its = contexts_.find(stopped.context)) {
    its->stop_size = std::min<std::uint16_t>(at.size, byte_window::slack);
    std::memcpy(its->stop.data(), at.data, its->stop_size);
  }
}

void live_state::on(const event& /*at*/, context_queued queued) {
  if (context* its = contexts_.find(queued.context)) its->is_queued = true;
}

void live_state::on(const event& /*at*/, context_labelled labelled) {
  if (context* its = contexts_.find(labelled.context)) its->label = labelled.label;
}

void live_state::on(const event& /*at*/, context_marked_for_sparks marked) {
  if (context* its = contexts_.find(marked.context)) its->needs_spark = true;
}

void live_state::on(const event& at, const spark_started& /*started*/) {
  if (context* its = contexts_.find(state_.running_on(at.engine))) its->needs_spark = false;
}

void live_state::on(const event& /*at*/, context_released released) {
  if (!released.may_run_again) contexts_.erase(released.context);
}

void live_state::note_idle_event(const event& at) {
  if (at.engine != no_engine) engines_[at.engine].last_idle_event = at.kind;
}

/// Its scopes can begin only while it runs.
void live_state::write_context(const context& each, writer& out) const {
  out.make<"context_create">(each.engine, 0, each.number);
  if (!each.label.empty()) {
    std::string payload(sizeof each.number, '\0');
    store<4>(payload.data(), each.number);
    out.put_made_up(id_of("context_label"), each.engine, payload + each.label);
  }
  if (each.needs_spark) out.make<"context_for_sparks">(each.engine, 0, each.number);
  if (state_.running_on(each.engine) == each.number) return;
  if (each.stop_size != 0) {
    out.make<"context_run">(each.engine, 0, each.number);
    reopen_scopes(state_, each.number, out, each.engine, 0);
    openings_.lead_up(each.number, out, each.engine, 0);
    out.put_made_up(id_of("context_stop"), each.engine, {each.stop.data(), each.stop_size});
  }
  if (each.is_queued) out.make<"context_runnable">(each.engine, 0, each.number);
}

void live_state::write_engine(std::uint16_t number, writer& out) const {
  for (const auto& [kind, gauge] : engines_[number].gauges) out.put(gauge.get());
  const logged_engine logged = state_.engine(number);
  if (const auto running = logged.running()) {
    out.make<"context_run">(number, 0, *running);
    openings_.lead_up(*running, out, number, 0);
  }
  reopen_scopes(state_, marked_scopes::owner_on(number, logged), out, number, 0);
  if (engines_[number].last_idle_event != 0)
    out.put_made_up(engines_[number].last_idle_event, number);
  if (logged.in_gc) out.make<"gc_begin">(number, 0);
  // The runs above would have brought it back.
  if (facts_->has<"engine_create">() && !logged.running() &&
      !memberships_.contains({id_of("engine_create"), number}))
    out.make<"engine_delete">(number, 0, number);
}

std::string live_state::as_events() const {
  writer out;
  for (const auto& [subject, opening] : memberships_) out.put(opening.get());
  contexts_.for_each([&](const context& each) { write_context(each, out); });
  for (std::size_t number = 0; number < engines_.size(); ++number)
    write_engine(static_cast<std::uint16_t>(number), out);
  for (const auto& [thread, account] : accounts_) out.put(account.get());
  return std::move(out.bytes);
}

std::vector<event> events_in(std::string_view bytes, std::uint64_t time) {
  std::vector<event> events;
  while (!bytes.empty()) {
    event_head head{};
    bytes.copy(reinterpret_cast<char*>(&head), sizeof head);
    if (sizeof head + head.size > bytes.size()) throw timeline::damaged();
    events.push_back(
        {time, 0, bytes.data() + sizeof head, head.size, head.id, head.kind, head.engine});
    bytes.remove_prefix(sizeof head + head.size);
  }
  return events;
}

} // namespace tscope::eventlog::index
