#include "tests/support/simulated_run.hpp"

#include "tests/support/whole_log.hpp"

namespace tscope::testing {

using eventlog::stop_detail;
using eventlog::stop_status;

void simulated_run::strand::begin() {
  engine_ = static_cast<std::uint16_t>(run_->events_.size());
  put<"context_create">(engine_ + 1);
  put<"context_run">(engine_ + 1);
}

void simulated_run::strand::work(std::uint64_t time) {
  now_ += time;
  last_node_ = run_->add({time, site_, scope_, {last_node_}});
}

void simulated_run::strand::wait_until(std::uint64_t time, stop_detail why) {
  if (time <= now_) return;
  put<"context_stop">(engine_ + 1, stop_status::blocked, why);
  now_ = time;
  put<"context_run">(engine_ + 1);
}

void simulated_run::strand::block(std::uint64_t time, stop_detail why, const std::string& site) {
  if (!site.empty()) put<"wait_site">(run_->id_of_site(site));
  wait_until(now_ + time, why);
}

void simulated_run::strand::par(const std::string& site, const body& first,
                                const std::vector<std::pair<start, body>>& rest) {
  const std::string outer_site = std::exchange(site_, site);
  const std::uint32_t id = ++run_->last_id_;
  run_->last_id_ += static_cast<std::uint32_t>(rest.size());
  put<"conjunction_begin">(id, run_->id_of_site(site));
  for (std::size_t index = 0; index < rest.size(); ++index)
    if (rest[index].first != start::overflowed) put<"conjunction_spark">(id, id + index + 1);

  const strand at_fork = *this;
  node join;
  std::uint64_t last_end = 0;
  const auto run_conjunct = [&](strand& on, const body& conjunct) {
    on.last_node_ = at_fork.last_node_;
    conjunct(on);
    on.put<"conjunct_end">(id);
    join.causes.push_back(on.last_node_);
  };
  run_conjunct(*this, first);
  for (std::size_t index = 0; index < rest.size(); ++index) {
    if (rest[index].first == start::taken_back) put<"spark_fizzle">(id + index + 1, engine_);
    if (rest[index].first != start::stolen) {
      run_conjunct(*this, rest[index].second);
      continue;
    }
    strand thief = at_fork;
    thief.now_ += 1;
    thief.depth_ = 0;
    thief.begin();
    thief.put<"spark_steal">(engine_, id + index + 1);
    run_conjunct(thief, rest[index].second);
    thief.put<"context_stop">(thief.engine_ + 1, stop_status::finished, stop_detail::none);
    last_end = std::max(last_end, thief.now_ + 1);
  }
  wait_until(last_end, stop_detail::join);
  put<"conjunction_end">(id);
  last_node_ = run_->add(join);
  site_ = outer_site;
}

void simulated_run::strand::team(
    const std::string& site, const std::vector<std::vector<std::uint64_t>>& rounds,
    const std::map<std::pair<std::size_t, std::size_t>, work_share>& shares) {
  const std::uint32_t id = ++run_->last_id_;
  put<"conjunction_begin">(id, run_->id_of_site(site));
  now_ += 1;
  std::vector<strand> members(rounds.front().size(), *this);
  for (strand& each : members) {
    if (&each != members.data()) each.begin();
    each.put<"conjunct_begin">(id);
  }
  for (const std::vector<std::uint64_t>& round : rounds) {
    const std::uint32_t barrier =
        run_->id_of_site("barrier.c:" + std::to_string(&round - rounds.data() + 1));

    const std::uint32_t gate = ++run_->last_id_;
    now_ += std::ranges::max(round) + 1;
    for (std::size_t index = 0; index < members.size(); ++index) {
      if (const auto share = shares.find({&round - rounds.data(), index}); share != shares.end())
        members[index].put<"work_share">(share->second.kind, share->second.iterations, 0U);
      members[index].now_ += round[index];
      members[index].put<"gate_arrive">(gate);
      members[index].put<"wait_site">(barrier);
      members[index].wait_until(now_, stop_detail::barrier);
      members[index].put<"gate_pass">(gate);
    }
  }
  for (strand& each : members) {
    each.put<"conjunct_end">(id);
    if (&each != members.data())
      each.put<"context_stop">(each.engine_ + 1, stop_status::finished, stop_detail::none);
  }
  wait_until(now_ + 1, stop_detail::join);
  put<"conjunction_end">(id);
}

void simulated_run::strand::scope(const std::string& name, const body& inside) {
  const std::string outer = std::exchange(scope_, name);
  put<"scope_begin">(run_->id_of_site(name), ++depth_);
  inside(*this);
  put<"scope_end">(depth_--);
  scope_ = outer;
}

void simulated_run::strand::set(std::uint64_t future) {
  put<"future_set">(future);
  run_->futures_[future] = {now_, last_node_};
}

void simulated_run::strand::get(std::uint64_t future) {
  const auto [set_at, setter] = run_->futures_.at(future);
  if (set_at < now_) {
    put<"future_read">(future);
  } else {
    put<"future_wait">(future);
    wait_until(set_at + 1, stop_detail::future);
    put<"future_resume">(future);
  }
  last_node_ = run_->add({0, "", "", {last_node_, setter}});
}

simulated_run::simulated_run(const body& root) {
  strand main(*this);
  main.begin();
  root(main);
  main.put<"context_stop">(1, stop_status::finished, stop_detail::none);
  elapsed_ = main.now_;

  strand at_start(*this);
  const std::string later = std::exchange(events_[0], "");
  for (const auto& [future, setting] : futures_)
    at_start.put<"future_create">(future, id_of_site("future.c:1"));
  events_[0] += later;
  at_start.engine_ = eventlog::no_engine;
  for (const auto& [name, id] : sites_) {
    const std::size_t colon = name.find(':');
    at_start.put<"string">(name, id);
    if (colon != std::string::npos)
      at_start.put<"site">(id, std::stoul(name.substr(colon + 1)), std::string(),
                           std::string("function"), "/source/" + name.substr(0, colon));
  }
}

std::size_t simulated_run::add(node fresh) {
  nodes_.push_back(std::move(fresh));
  return nodes_.size() - 1;
}

std::uint32_t simulated_run::id_of_site(const std::string& name) {
  return sites_.try_emplace(name, sites_.size() + 1).first->second;
}

std::string simulated_run::bytes() const {
  return whole_log(events_, elapsed_);
}

double simulated_run::work(const std::string& faster, double factor) const {
  double total = 0;
  for (const node& each : nodes_) total += each.weight(faster, factor);
  return total;
}

double simulated_run::span(const std::string& faster, double factor) const {
  std::vector<double> longest;
  for (const node& each : nodes_) {
    double before = 0;
    for (const std::size_t cause : each.causes) before = std::max(before, longest[cause]);
    longest.push_back(before + each.weight(faster, factor));
  }
  return std::ranges::max(longest);
}

} // namespace tscope::testing
