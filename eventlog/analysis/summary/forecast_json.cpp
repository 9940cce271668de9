#include "analysis/summary/column.hpp"
#include "analysis/summary/forecast_output.hpp"

namespace tscope::eventlog {
namespace {

void write_speedups(json_writer& json, const std::vector<expectation>* all) {
  json.key("speedup");
  if (all == nullptr) {
    json.value(nullptr);
    return;
  }
  json.objects(*all, [&](const expectation& each) {
    json("cores", each.cores)("least", each.least)("most", each.most);
    json("expected", each.speedup)("low", each.low)("high", each.high);
    json("time_ns", each.time ? std::optional(std::llround(*each.time)) : std::nullopt);
  });
}

void write_what_if(json_writer& json, const run_summary& run) {
  json.key("what_if");
  if (run.what_ifs.empty()) {
    json.value(nullptr);
    return;
  }
  const what_if_outcome* changed = run.ahead && run.ahead->changed ? &*run.ahead->changed : nullptr;
  json.object([&] {
    json.key("faster").objects(run.what_ifs, [&](const what_if& each) {
      json("site", each.name)("times", each.speedup)("kind", each.kind)("work_ns", each.work);
    });
    if (changed != nullptr) {
      json("work_ns", std::llround(changed->work))("span_ns", std::llround(changed->span));
      json("parallelism", known_ratio(changed->work, changed->span))("gain", changed->gain)(
          "most_gain", changed->most_gain);
    } else {
      for (const char* key : {"work_ns", "span_ns", "parallelism", "gain", "most_gain"})
        json.key(key).value(nullptr);
    }
    write_speedups(json, changed != nullptr ? &changed->by_cores : nullptr);
  });
}

/// Writes null for none.
template <class Value, class Write>
void write_object(json_writer& json, std::string_view key, const std::optional<Value>& value,
                  Write write) {
  json.key(key);
  if (value)
    json.object([&] { write(*value); });
  else
    json.value(nullptr);
}

} // namespace

void write_repair(json_writer& json, const repair& one) {
  json("name", one.name)("kind", one.kind);
  json("times", one.kind != "contention" ? std::optional(repair::times) : std::nullopt);
  json("gain", one.gain)("work_share", one.share);
}

void write_forecast(json_writer& json, const run_summary& run) {
  write_speedups(json, run.ahead ? &run.ahead->by_cores : nullptr);
  write_object(json, "forecast", run.ahead, [&](const forecast& ahead) {
    json("conclusion", ahead.conclusion)("doubts", ahead.doubts)("assumptions", ahead.assumptions);
    json("replayed_ns", std::llround(ahead.replayed))("enough_cores", ahead.enough_cores);
    write_object(json, "limit", ahead.limit, [&](const scaling_limit& limit) {
      json("kind", limit.kind)("name", limit.name)("text", limit.text);
    });
    json("cores_of_repairs", ahead.best.cores_of_repairs);
    json("lacking_symbols", ahead.best.lacking_symbols.empty()
                                ? std::nullopt
                                : std::optional(ahead.best.lacking_symbols));
    write_object(json, "hot_in_vain", ahead.best.hot_in_vain,
                 [&](const repair& one) { write_repair(json, one); });
  });
  json.key("repairs").objects(run.ahead ? run.ahead->best.repairs : std::vector<repair>(),
                              [&](const repair& one) { write_repair(json, one); });
  write_what_if(json, run);
}

} // namespace tscope::eventlog
