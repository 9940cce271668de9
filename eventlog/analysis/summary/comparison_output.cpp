#include "analysis/summary/comparison_output.hpp"

#include "analysis/summary/evidence_text.hpp"
#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/labelled.hpp"
#include "analysis/summary/summary_text.hpp"

namespace tscope::eventlog {
namespace {

run_reading on_own_cores(const run_summary& run) {
  return reading_of(run, static_cast<unsigned>(std::max(std::ceil(run.cores()), 1.0)));
}

std::string time_in_words(double time) {
  return brief_time(std::max(time, 0.0));
}

void add_change(table& rows, const std::string& label, const change& one,
                std::string (*in_words)(double) = time_in_words) {
  rows.add({label, in_words(one.before.value), in_words(one.after.value),
            one.before.value > 0
                ? fmt::format("{:+.1f}%", 100 * ratio(one.rise().value, one.before.value))
                : "new",
            one.rise().exceeds_noise() ? "" : "within noise"});
}

void add_changes(table& rows, const comparison& both) {
  const auto shortened = [](const std::string& label) {
    constexpr std::size_t widest = 60;
    return label.size() > widest ? label.substr(0, widest - 3) + "..." : label;
  };
  for (const change& each : both.totals) {
    std::string label(each.kind);
    label.front() = static_cast<char>(std::toupper(label.front()));
    add_change(rows, label, each);
  }
  for (const change& each : both.losses)
    add_change(rows, shortened("Lost to " + loss_in_words(loss_kind_of(each.kind), each.name)),
               each);
  for (const change& each : both.parts)
    add_change(rows, shortened("CPU time in " + with_kind(each.kind, each.name)), each);
}

void write_change(json_writer& json, const change& one) {
  json("name", one.name)("kind", one.kind);
  json("before_ns", std::llround(one.before.value))("after_ns", std::llround(one.after.value));
  json("exceeds_noise", one.rise().exceeds_noise());
}

void write_changes(json_writer& json, const comparison& both) {
  const auto write = [&](const change& each) { write_change(json, each); };
  json.key("changes").object([&] {
    json.key("totals").objects(both.totals, write);
    json.key("losses").objects(both.losses, write);
    json.key("parts").objects(both.parts, write);
  });
}

table table_of_changes(const run_summary& first, const std::string& first_name,
                       const run_reading& before, const run_summary& second,
                       const std::string& second_name, const run_reading& after) {
  table rows("lrrrl", {"", first_name, second_name, "change"});
  rows.add({first.kernel && first.kernel->is_recorded ? "Threads" : "Engines",
            std::to_string(before.engines), std::to_string(after.engines)});
  if (first.cpus && second.cpus)
    rows.add({"CPUs", fmt::format("{:g}", *first.cpus), fmt::format("{:g}", *second.cpus)});
  if (first.sparks.created + second.sparks.created != 0)
    rows.add({"Sparks", with_commas(first.sparks.created), with_commas(second.sparks.created)});
  if (first.span && second.span)
    rows.add({"Parallelism", parallelism_of(first), parallelism_of(second)});
  add_changes(rows, compare(as_it_ran(before), as_it_ran(after)));
  return rows;
}

} // namespace

table changes_between(const run_summary& first, const std::string& first_name,
                      const run_summary& second, const std::string& second_name) {
  return table_of_changes(first, first_name, on_own_cores(first), second, second_name,
                          on_own_cores(second));
}

std::string comparison_of(const run_summary& first, const std::string& first_name,
                          const run_summary& second, const std::string& second_name) {
  constexpr std::size_t most_findings = 4;
  const run_reading before = on_own_cores(first);
  const run_reading after = on_own_cores(second);
  std::string text = table_of_changes(first, first_name, before, second, second_name, after).text();
  if (const auto growth = growth_between(before, after))
    text +=
        "\n" +
        labelled("CPU time",
                 fmt::format(
                     "{} on {}, and {} on {}. {}{}", brief_time(growth->fewer->cpu_time().value),
                     growth->fewer->width, brief_time(growth->more->cpu_time().value),
                     growth->more->width, growth->text,
                     growth->suggests.empty() ? "" : " ts-scale carries that on to more cores."));
  for (const auto& [run, name] : {std::pair{&first, &first_name}, {&second, &second_name}})
    text += "\n" + printable(*name) + "\n" + caveats_of(*run) + findings_of(*run, most_findings);
  return text;
}

std::string comparison_of(const sweep_comparison& both) {
  table rows("lrrrl", {"", "earlier", "now", "change"});
  for (const speedup_change& each : both.speedups)
    add_change(rows, fmt::format("Expected speedup on {} cores", each.cores), each.of_speedup,
               multiple);
  rows.add({fmt::format("On {} cores:", both.verdict.cores)});
  add_changes(rows, both.details);
  return rows.text();
}

void write_comparison(json_writer& json, const run_summary& first, const run_summary& second) {
  const run_reading before = on_own_cores(first);
  const run_reading after = on_own_cores(second);
  write_changes(json, compare(as_it_ran(before), as_it_ran(after)));
  const std::optional<work_growth> growth = growth_between(before, after);
  if (!growth) {
    json("growth", nullptr);
    return;
  }
  json.key("growth").object([&] {
    json("before_ns", std::llround(growth->fewer->cpu_time().value))(
        "after_ns", std::llround(growth->more->cpu_time().value));
    json("text", growth->text);
    json("suggests", growth->suggests.empty() ? std::nullopt : std::optional(growth->suggests));
    json.key("parts").objects(growth->parts, [&](const change& each) { write_change(json, each); });
  });
}

void write_comparison(json_writer& json, const sweep_comparison& both) {
  json.key("speedup").objects(both.speedups, [&](const speedup_change& each) {
    json("cores", each.cores)("before", each.of_speedup.before.value)("after",
                                                                      each.of_speedup.after.value);
    json("exceeds_noise", each.of_speedup.rise().exceeds_noise());
  });
  json("cores_of_changes", both.verdict.cores);
  write_changes(json, both.details);
}

} // namespace tscope::eventlog
