#include "reader/file_source.hpp"
#include "reader/scanner.hpp"
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <csignal>

namespace tscope::bench {
namespace {

using eventlog::id_of;
using testing::scratch;

constexpr long sustained_events = 20'000'000;

strings event_command(const std::string& program, const std::string& kind, int threads,
                      long events = sustained_events) {
  return {workload(program), kind, std::to_string(threads), std::to_string(events)};
}

long count_timed_events(const std::string& path) {
  const auto source = eventlog::open_file(path);
  eventlog::scanner log(*source);
  long count = 0;
  for (eventlog::event each; log.next(each);)
    for (const std::uint16_t kind : {id_of("message"), id_of("context_run"), id_of("context_stop"),
                                     id_of("scope_begin"), id_of("scope_end")})
      count += each.kind == kind ? 1 : 0;
  return count;
}

/// What the workload prints, once its events have been counted in the file.
std::string record(const std::string& kind, int threads, long events) {
  const scratch folder;
  warm_page_cache(static_cast<std::size_t>((kind == "outermost" ? 34 : 17) * threads * events));
  const auto result = run_checked(folder, event_command("events-tscope", kind, threads, events),
                                  {"TSCOPE_MAX_SIZE=0"});
  if (count_timed_events(folder.logs().at(0)) < threads * events)
    throw std::runtime_error("the log lacks events");
  return result.out;
}

side traced(const std::string& kind, int threads) {
  return [=] { return std::stod(record(kind, threads, sustained_events)); };
}

void against_tracy() {
  const std::string work = "One event, scope, against Tracy";
  const strings isolated{
      "unshare", "--map-root-user",
      "--net",   "sh",
      "-c",      "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && exec \"$@\"",
      "sh"};
  const auto inside = [&](const strings& command) {
    strings whole = isolated;
    whole.insert(whole.end(), command.begin(), command.end());
    return whole;
  };
  if (!has_workload("events-tracy"))
    report_skipped(work, "Tracy's client is not installed");
  else if (scratch().run(inside({"true"})).status != 0)
    report_skipped(work, "cannot make a network namespace for it");
  else
    report(work,
           compare(traced("scope", 1), printed_by(inside(event_command("events-tracy", "zone", 1)),
                                                  {"TRACY_ONLY_LOCALHOST=1", "TRACY_ONLY_IPV4=1"})),
           "ns", "Tracy", 1);
}

void against_lttng() {
  const std::string work = "One event, message, against LTTng-UST";
  if (!has_workload("events-lttng") || !testing::is_on_path("lttng-sessiond")) {
    report_skipped(work, "LTTng is not installed");
    return;
  }
  const scratch home;
  const strings variables{"LTTNG_HOME=" + home.path().string(), "LTTNG_UST_ALLOW_BLOCKING=1"};
  if (home.shell("lttng --no-sessiond list", variables).status == 0) {
    report_skipped(work, "someone else's LTTng daemon is running");
    return;
  }
  testing::child daemon(home, {"lttng-sessiond", "--no-kernel"}, variables);
  const auto control = [&](const std::string& script) {
    run_checked(home, {"sh", "-ec", "lttng() { command lttng --no-sessiond \"$@\"; }; " + script},
                variables);
  };
  control("for try in $(seq 50); do lttng list && break; sleep 0.1; done");
  const side lttng = [&] {
    control("lttng create bench --output=\"$PWD/trace\"; lttng enable-channel -u --subbuf-size=1M "
            "--num-subbuf=4 --blocking-timeout=inf all; "
            "lttng enable-event -u -c all bench:tick; lttng start");
    warm_page_cache(10 * sustained_events);
    const double figure = printed_by(event_command("events-lttng", "tick", 1), variables)();
    control("lttng destroy; rm -r trace");
    return figure;
  };
  report(work, compare(traced("message", 1), lttng), "ns", "LTTng", 1.0 / 7);
  daemon.send(SIGTERM);
  daemon.wait();
}

void memory() {
  const auto peak_kib = [](long events) {
    const std::string printed = record("message", 1, events);
    return std::stol(printed.substr(printed.find(' ')));
  };
  const long few = peak_kib(1'000'000);
  const long many = peak_kib(100'000'000);
  report_figure("Peak memory, 1 and 100 million events",
                fmt::format("{} KiB and {} KiB", few, many), "within 256 KiB",
                std::abs(many - few) <= 256);
}

void instructions(const std::string& kind, const std::string& work) {
  report_instructions(work, {workload("events-tscope"), kind, "1"}, 200'000, 2'200'000, 2'000'000,
                      45);
}

void flight_recorder() {
  const strings ring{"TSCOPE_ON_FULL=overwrite"};
  const int threads = allowed_cpu_count();
  for (const std::string kind : {"message", "run-stop", "scope"})
    report(fmt::format("One event, {}, {} into rings", kind, threads),
           compare(printed_by(event_command("events-tscope", kind, threads), ring),
                   printed_by(event_command("events-tscope", "floor", threads)), 21),
           "ns", "rdtsc", 1.1);
  const comparison gaps =
      compare(printed_by(event_command("events-tscope", "snapshot", 1), ring),
              printed_by(event_command("events-tscope", "no-snapshot", 1), ring));
  report_figure("An engine's longest delay during a snapshot",
                fmt::format("{:.0f} us, and {:.0f} us with none", gaps.ours, gaps.peer),
                "at most 1000 us", gaps.ours <= 1000);
}

} // namespace

void bench_events() {
  instructions("scope", "Instructions, an inner scope's begin or end");
  instructions("run-stop", "Instructions, a run or a stop");
  for (const int threads : {1, allowed_cpu_count()}) {
    for (const std::string kind : {"message", "run-stop", "scope", "outermost"}) {
      const double limit = threads == 1 ? 1.15 : 1.35;
      report(fmt::format("One event, {}, {} tracing", kind, threads),
             compare(traced(kind, threads),
                     printed_by(event_command("events-tscope", "floor", threads)), 21),
             "ns", "rdtsc", kind == "outermost" ? 1.9 : limit);
    }
  }
  flight_recorder();
  against_tracy();
  against_lttng();
  memory();
}

} // namespace tscope::bench
