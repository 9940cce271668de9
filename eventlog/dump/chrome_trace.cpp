#include "dump/chrome_trace.hpp"

#include "dump/value_names.hpp"
#include "model/limits.hpp"
#include "text/escape.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tscope::eventlog {

chrome_trace::chrome_trace(const log_facts& facts, tracker& state, const event_filter& filter,
                           text_buffer& out)
    : timeline_(facts, 0, *this), state_(&state), filter_(&filter), out_(&out),
      names_threads_(facts.has_commands() || facts.has<"thread_account">()) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

void chrome_trace::write(const event& each) {
  latest_time_ = each.time;
  if (!is_window_reached_ && each.time >= filter_->window().from) {
    is_window_reached_ = true;
    for (auto& [engine, its] : tracks_)
      for (open_slice& open : its.open) hold(open);
  }
  timeline_.add(each);
  if (!state_->apply(each, *this)) write_point(each);
  for (const std::uint16_t engine : changed_) follow(engine, each);
  changed_.clear();
  if (each.kind == id_of("context_run") && each.engine != no_engine) follow(each.engine, each);
  write_held();
}

void chrome_trace::on(const event& at, context_labelled labelled) {
  if (labels_.size() < max_tracked) labels_[labelled.context] = labelled.label.substr(0, 200);
  // A recorder labels each thread on its own engine.
  if (!names_threads_ || at.engine == no_engine) return;
  track& its = tracks_[at.engine];
  its.has_several_threads =
      its.has_several_threads || (its.thread != 0 && its.thread != labelled.context);
  its.thread = labelled.context;
  its.name = its.has_several_threads ? "" : labelled.label.substr(0, 200);
}

/// Makes the engine's track show what the timeline has open there.
void chrome_trace::follow(std::uint16_t engine, const event& each) {
  const timeline::slice& open = *timeline_.open_slice(engine, 0);
  const bool runs = open.doing == timeline::activity::working;
  const bool collects = open.doing == timeline::activity::gc;
  const std::pair<bool, std::uint32_t> now{runs || collects, runs ? open.context : 0};
  if (std::exchange(tracks_[engine].shown, now) == now) return;
  end_slices(engine, 0, each.time);
  event there = each;
  there.engine = engine;
  if (collects) begin_slice(there, "GC", "gc", 0);
  if (!runs) return;
  const auto label = labels_.find(open.context);
  begin_slice(there,
              "context " + std::to_string(open.context) +
                  (label != labels_.end() ? ": " + label->second : ""),
              "run", 0);
  for (const logged_scope& scope : state_->scopes().of(open.context))
    begin_scope(there, scope.site, scope.depth);
}

void chrome_trace::on(const event& at, scope_left left) {
  end_slices(at.engine, std::max<std::uint16_t>(left.depth, 1), at.time);
}

void chrome_trace::on(const event& at, const spark_created& created) {
  if (sparks_.size() < max_tracked) sparks_[created.spark.key] = at.time;
}

void chrome_trace::on(const event& at, const spark_started& started) {
  if (started.is_stolen)
    write_steal(at, started.spark);
  else
    sparks_.erase(started.spark.key);
}

/// A wait has no slice inside it or around it, so its place in the output does not matter.
void chrome_trace::on_slice(const timeline::slice& ended) {
  const time_window window = filter_->window();
  const std::uint64_t from = std::max(ended.from, window.from);
  const std::uint64_t to = std::min(ended.to, window.to);
  if (!is_wait(ended.doing) || from >= to || !filter_->accepts_wait(ended.engine, ended.context))
    return;
  const std::string_view reason = state_->its_dialect().name_of(ended.why);
  begin_object('X', ended.engine, from, reason.empty() ? "unknown" : reason)
      << R"(,"cat":"wait","dur":)";
  write_microseconds(to - from) << R"(,"args":{"context":)" << ended.context << R"(,"evidence":")"
                                << evidence_name(static_cast<std::uint64_t>(ended.source)) << '"';
  const auto write_site = [&](std::string_view key, std::uint32_t site) {
    if (const std::string* name = state_->strings().find(site))
      write_json_string(*out_ << ",\"" << key << "\":", *name);
  };
  write_site("site", ended.site);
  write_site("held_at", ended.by.hold);
  if (ended.by.is_known()) *out_ << R"(,"waker":)" << ended.by.context;
  *out_ << "}}";
  if (!ended.by.is_known() || !window.has(ended.by.time) ||
      !filter_->accepts_wait(ended.by.engine, ended.by.context))
    return;
  ++arrows_;
  write_arrow('s', ended.by.engine, ended.by.time);
  write_arrow('f', ended.engine, to);
}

void chrome_trace::write_arrow(char end, std::uint16_t engine, std::uint64_t time) {
  begin_object(end, engine, time, "wake-up") << R"(,"cat":"wake","id":)" << arrows_ << '}';
}

void chrome_trace::write_end() {
  timeline_.finish(latest_time_);
  for (const auto& [engine, each] : tracks_) end_slices(engine, 0, latest_time_);
  write_held();
  for (const auto& [engine, each] : tracks_)
    if (each.is_used) write_name(engine, each);
  *out_ << "\n]}\n";
}

void chrome_trace::write_name(std::uint16_t engine, const track& its) {
  const std::string plain = engine == no_engine ? "process" : "engine " + std::to_string(engine);
  write_json_string(begin_on('M', engine) << R"(,"name":"thread_name","args":{"name":)",
                    its.name.empty() ? plain : fmt::format("{} {}", its.name, its.tid));
  *out_ << "}}";
  begin_on('M', engine) << R"(,"name":"thread_sort_index","args":{"sort_index":)" << engine << "}}";
}

/// A hold may outlast a run, so it is asynchronous, with a track for each lock.
void chrome_trace::on(const event& at, const lock_released& released) {
  const time_window window = filter_->window();
  const std::uint64_t from = std::max(at.time - std::min(released.held, at.time), window.from);
  const std::uint64_t to = std::min(at.time, window.to);
  if (from >= to || !filter_->accepts_at_any_time(at)) return;
  const std::string* const site = state_->strings().find(released.site);
  ++arrows_;
  for (const auto& [phase, time] : {std::pair{'b', from}, {'e', to}})
    begin_object(phase, at.engine, time, "held at " + (site != nullptr ? *site : "?"))
        << R"(,"cat":"hold","id":)" << arrows_ << R"(,"args":{"lock":")"
        << fmt::format("{:#x}", released.id) << "\"}}";
}

void chrome_trace::write_sample(const event& sample) {
  event there = sample;
  there.engine = static_cast<std::uint16_t>(get<"time_sample", "on">(sample));
  if (!filter_->accepts(there)) return;
  std::vector<std::string_view> stack;
  const std::string_view ids = value_of<"time_sample", "stack">(sample).bytes;
  for (std::size_t at = 0; at < ids.size(); at += 4) {
    const auto known = functions_.find(load<4>(&ids[at]));
    stack.push_back(known != functions_.end() ? std::string_view(known->second) : "<unknown>");
  }
  begin_object('i', there.engine, sample.time, stack.empty() ? "MAIN" : stack.front())
      << R"(,"cat":"sample","s":"t","args":{"stack":)";
  write_json_string(*out_, fmt::format("{}", fmt::join(stack, " < ")));
  *out_ << "}}";
}

void chrome_trace::note_process(const event& each) {
  const std::uint32_t set = get<"pid", "set">(each);
  if (each.kind == id_of("set_join")) {
    if (process_sets_.contains(set)) tracks_[get<"set_join", "member">(each)].process = set;
  } else if (each.kind == id_of("pid") ||
             get<"set_create", "kind">(each) == static_cast<unsigned>(set_kind::process)) {
    if (process_sets_.size() < max_tracked) process_sets_.insert(set);
    if (each.kind != id_of("pid")) return;
    *out_ << std::exchange(separator_, ",\n") << R"({"ph":"M","name":"process_name","pid":)"
          << std::uint64_t{set} + 1 << R"(,"args":{"name":"process )" << get<"pid", "pid">(each)
          << "\"}}";
  }
}

void chrome_trace::begin_scope(const event& each, std::uint32_t site, std::uint16_t depth) {
  depth = std::max<std::uint16_t>(depth, 1);
  end_slices(each.engine, depth, each.time);
  const std::string* name = state_->strings().find(site);
  begin_slice(each, name != nullptr ? name->substr(0, 200) : "?", "scope", depth);
}

void chrome_trace::begin_slice(const event& each, std::string name, std::string_view category,
                               std::uint16_t depth) {
  const time_window window = filter_->window();
  std::vector<open_slice>& open = tracks_[each.engine].open;
  open.push_back({{'B', each.engine, std::max(each.time, window.from), std::move(name), category},
                  depth,
                  each.time < window.to && filter_->accepts_at_any_time(each),
                  std::nullopt});
  if (is_window_reached_) hold(open.back());
}

void chrome_trace::hold(open_slice& open) {
  if (!open.is_shown) return;
  open.place = slices_written_ + held_.size();
  held_.push_back(open.begun);
}

void chrome_trace::end_slices(std::uint16_t engine, std::uint16_t depth, std::uint64_t time) {
  const std::uint64_t end = std::min(time, filter_->window().to);
  for (auto& open = tracks_[engine].open; !open.empty() && open.back().depth >= depth;
       open.pop_back()) {
    const std::optional<std::uint64_t> place = open.back().place;
    if (!place) continue;
    if (*place < slices_written_) {
      held_.push_back({'E', engine, end, open.back().begun.name, open.back().begun.category});
    } else {
      slice& ended = held_[*place - slices_written_];
      ended.phase = 'X';
      ended.end = std::max(end, ended.start);
    }
  }
}

void chrome_trace::write_held() {
  constexpr std::size_t most_held = 50'000;
  for (; !held_.empty() && (held_.front().phase != 'B' || held_.size() > most_held);
       held_.pop_front()) {
    write_slice(held_.front());
    ++slices_written_;
  }
}

void chrome_trace::write_slice(const slice& each) {
  begin_object(each.phase, each.engine, each.start, each.name)
      << R"(,"cat":")" << each.category << '"';
  if (each.phase == 'X') {
    *out_ << R"(,"dur":)";
    write_microseconds(each.end - each.start);
  }
  *out_ << '}';
  if (each.arrow != '\0')
    begin_object(each.arrow, each.engine, each.start, "steal")
        << R"(,"cat":"steal",)" << (each.arrow == 'f' ? R"("bp":"e",)" : "") << R"("id":)"
        << each.steal << '}';
}

void chrome_trace::write_point(const event& each) {
  const auto counter = [&](const std::string& name, std::string_view unit, auto value) {
    if (filter_->accepts(each))
      begin_object('C', each.engine, each.time, name)
          << R"(,"args":{")" << unit << "\":" << value << "}}";
  };
  switch (each.kind) {
  case id_of("set_create"):
  case id_of("set_join"):
  case id_of("pid"): note_process(each); break;
  case id_of("thread_create"): tracks_[each.engine].tid = get<"thread_create", "tid">(each); break;
  case id_of("spark_counters"):
    if (get<"spark_counters", "created">(each) != 0)
      counter("spark pool " + std::to_string(each.engine), "sparks",
              get<"spark_counters", "remaining">(each));
    break;
  case id_of("cost_centre"):
    if (functions_.size() < max_tracked)
      functions_[get<"cost_centre", "id">(each)] =
          value_of<"cost_centre", "label">(each).bytes.substr(0, 200);
    break;
  case id_of("time_sample"): write_sample(each); break;
  case id_of("heap_size"): counter("heap size", "bytes", get<"heap_size", "bytes">(each)); break;
  case id_of("heap_live"): counter("heap live", "bytes", get<"heap_live", "bytes">(each)); break;
  case id_of("counter"):
    if (const std::string* name = state_->strings().find(get<"counter", "site">(each)))
      counter(*name, "total", static_cast<std::int64_t>(get<"counter", "total">(each)));
    break;
  case id_of("message"):
  case id_of("runtime_message"):
  case id_of("marker"):
    if (filter_->accepts(each))
      begin_object('i', each.engine, each.time, each.payload())
          << (each.kind == id_of("marker") ? R"(,"cat":"marker","s":"g"})"
                                           : R"(,"cat":"message","s":"t"})");
    break;
  default: break;
  }
}

/// The arrow starts where the spark was created, or where the log does not say, at the time of the
/// steal.
void chrome_trace::write_steal(const event& each, const spark_id& spark) {
  const std::uint16_t victim = spark.creator;
  const auto created = sparks_.extract(spark.key);
  if (!filter_->accepts(each)) return;
  const std::uint64_t start =
      created ? std::max(created.mapped(), filter_->window().from) : each.time;
  ++arrows_;
  // Viewers attach each end of an arrow to a slice.
  held_.push_back({'X', victim, start, "spark", "spark", start, 's', arrows_});
  held_.push_back({'X', each.engine, each.time, "stolen spark", "spark", each.time, 'f', arrows_});
}

/// Ids are from 1, since viewers take 0 for the kernel's idle task.
text_buffer& chrome_trace::begin_on(char phase, std::uint16_t engine) {
  track& place = tracks_[engine];
  place.is_used = true;
  return *out_ << std::exchange(separator_, ",\n") << R"({"ph":")" << phase << R"(","pid":)"
               << std::uint64_t{place.process} + 1 << R"(,"tid":)" << engine + 1;
}

text_buffer& chrome_trace::begin_object(char phase, std::uint16_t engine, std::uint64_t time,
                                        std::string_view name) {
  begin_on(phase, engine) << R"(,"ts":)";
  write_json_string(write_microseconds(time) << R"(,"name":)", name);
  return *out_;
}

text_buffer& chrome_trace::write_microseconds(std::uint64_t nanoseconds) {
  (*out_ << nanoseconds / 1000 << '.').three_digits(nanoseconds % 1000);
  return *out_;
}

} // namespace tscope::eventlog
