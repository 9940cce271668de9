#include "rewrite/openings.hpp"

#include "model/limits.hpp"

namespace tscope::eventlog {

openings::openings(const log_facts& facts)
    : model_(facts.its_dialect()),
      engines_(facts.its_dialect().logs_dependences() ? facts.engines() : 0) {}

/// Null if there are too many.
openings::opening* openings::record_of(std::uint32_t context, std::uint16_t on) {
  if (opening* known = contexts_.find(context)) return known;
  if (context == 0 || contexts_.size() >= max_tracked) return nullptr;
  return &(*contexts_.insert(context).first = {context, on});
}

void openings::end_wait(std::uint32_t context) {
  if (opening* its = contexts_.find(context)) its->why = {};
}

void openings::on(const event& at, const context_ran& ran) {
  engines_[at.engine].running = ran.context;
  if (opening* its = contexts_.find(ran.context)) {
    its->engine = at.engine;
    its->why = {};
  }
}

void openings::on(const event& at, const context_stopped& stopped) {
  engine& host = engines_[at.engine];
  if (stopped.why.is_finished()) contexts_.erase(stopped.context);
  if (opening* its = stopped.why.is_wait() ? record_of(stopped.context, at.engine) : nullptr) {
    its->why = stopped.why;
    its->source = host.source;
    its->wait_site = host.wait_site;
    its->lock = stopped.why.is_lock() ? host.lock : 0;
  }
  host = {.lock = host.lock};
}

void openings::on(const event& at, conjunct_began began) {
  const engine& host = engines_[at.engine];
  opening* const its = record_of(host.running, at.engine);
  if (its == nullptr || its->region != 0) return;
  its->region = began.id;
  if (host.last_begun.id == began.id) its->site_of_region = host.last_begun.site;
}

void openings::on(const event& at, const work_share_began& began) {
  if (opening* its = contexts_.find(engines_[at.engine].running)) its->share = began;
}

void openings::on(const event& at, gate_reached /*reached*/) {
  if (opening* its = contexts_.find(engines_[at.engine].running)) its->share.reset();
}

void openings::on(const event& at, conjunct_ended ended) {
  opening* const its = contexts_.find(engines_[at.engine].running);
  if (its != nullptr && its->region == ended.id) *its = {its->context, its->engine};
}

std::vector<openings::opening> openings::all() const {
  std::vector<opening> open;
  contexts_.for_each([&](const opening& each) {
    if (each.why.is_wait() || each.region != 0) open.push_back(each);
  });
  std::ranges::sort(
      open, {}, [](const opening& each) { return std::pair(!each.site_of_region, each.context); });
  return open;
}

void openings::lead_up(std::uint32_t context, event_sink& out, std::uint16_t on,
                       std::uint64_t time) const {
  const opening* const its = contexts_.find(context);
  if (its == nullptr) return;
  if (its->site_of_region)
    out.make<"conjunction_begin">(on, time, its->region, *its->site_of_region);
  if (its->region != 0) out.make<"conjunct_begin">(on, time, its->region);
  if (const auto& share = its->share; share && its->region != 0)
    out.make<"work_share">(on, time, share->kind, share->iterations, share->chunk_size);
  if (!its->why.is_wait()) return;
  if (its->lock != 0) out.make<"lock_wait">(on, time, its->lock);
  if (its->source != evidence::hook) out.make<"evidence">(on, time, its->source);
  if (its->wait_site != 0) out.make<"wait_site">(on, time, its->wait_site);
}

std::set<std::uint64_t> openings::awaited_locks() const {
  std::set<std::uint64_t> locks;
  contexts_.for_each([&](const opening& each) {
    if (each.why.is_wait() && each.lock != 0) locks.insert(each.lock);
  });
  return locks;
}

} // namespace tscope::eventlog
