// Names and callers, whatever happens to files and to /proc.
#include "tests/support/recording.hpp"

#include <unistd.h>

using namespace tscope::testing;

namespace {

/// The other library has its function at the same address, under another name.
void build_libraries(const workbench& bench) {
  static const workbench once;
  if (!std::filesystem::exists(once / "second.so"))
    once.out(fmt::format("cc -O1 -g -shared -fPIC -DLIBRARY=grind -o first.so {0} && "
                         "cc -O1 -g -shared -fPIC -DLIBRARY=wrong -o second.so {0}",
                         source("tests/programs/lost_library.c")));
  bench.out(
      fmt::format("cp {}/*.so . && cp {} host", once.path().string(), built("tests/lost-library")));
}

/// What has gone from the disk can be read only while the program lives.
std::string until_named() {
  return input_until("ts-prof --folded log 2>&1 | grep -E 'grind|wrong|lacks names'");
}

std::string run_as(const std::string& how) {
  return " ./host " + how + " ./first.so ./second.so";
}

void check_names(const workbench& bench, const std::string& log) {
  const std::string stacks = bench.out("ts-prof --folded " + log);
  INFO(stacks);
  CHECK(contains(stacks, "call_library;grind "));
  CHECK(!contains(stacks, "wrong"));
}

bool lacks_namespaces() {
  return workbench().sh("unshare --pid --fork --mount-proc true").status != 0;
}

bool can_read_memory_of_others() {
  const std::string rule = "/proc/sys/kernel/yama/ptrace_scope";
  return !std::filesystem::exists(rule) || workbench().sh("grep -qx 0 " + rule).status == 0;
}

} // namespace

TEST_SUITE_BEGIN("names");

TEST_CASE("samples and sites keep their names when a file or the first thread has gone") {
  for (const std::string how : {"deleted", "replaced", "memfd", "memfd-closed", "program-deleted",
                                "undumpable", "first-thread-ends"}) {
    CAPTURE(how);
    const bool needs_memory = how == "deleted" || how == "replaced" || how == "memfd-closed";
    const workbench bench;
    build_libraries(bench);
    bench.out(until_named() + "unprivileged totals ts-record --sample -o log" + run_as(how));
    if (skips(needs_memory && !can_read_memory_of_others(), "Yama forbids reading memory")) {
      CHECK(contains(bench.sh("ts-prof log").err, "the log lacks names and callers in "));
      continue;
    }
    check_names(bench, "log");
    // What is in memory has no lines.
    const std::string sites = bench.out("ts-dump --event wait_site log");
    INFO(sites);
    CHECK((contains(sites, line_with("lost_library.c", "waits in the library")) ||
           (needs_memory && contains(sites, "grind"))));
  }
}

TEST_CASE("so do the samples that the kernel takes") {
  if (skips(geteuid() != 0, "it needs root") || skips_without_switches()) return;
  for (const std::string how : {"replaced", "memfd"}) {
    CAPTURE(how);
    const workbench bench;
    build_libraries(bench);
    bench.out(until_named() + "ts-record -o log" + run_as(how));
    check_names(bench, "log");
  }
}

TEST_CASE("in another pid namespace, no other process is taken for the program") {
  if (skips(lacks_namespaces(), "namespaces are refused")) return;
  for (const std::string command : {"unshare -pf ts-record --sample -o %p.eventlog",
                                    "ts-record --sample -o %p.eventlog unshare -pf",
                                    "ts-record --sample -o %p.eventlog unshare -pf --mount-proc"}) {
    CAPTURE(command);
    const workbench bench;
    build_libraries(bench);
    const outcome result = bench.sh(command + run_as("as-usual"));
    CHECK(!contains(result.err, "has died"));
    const std::string log = bench.lines("grep -l call_library *.eventlog").at(0);
    check_names(bench, log);
    CHECK(bench.figures(R"([.threads[].name[0:4]] | map(select(. != "unsh"))[])", log) ==
          "host host");
  }
  check_one_warning(workbench().sh("unshare -pf ts-record --pid 1"), {"--mount-proc"});
}

TEST_CASE("nobody who asked for samples is told to ask for them") {
  const workbench bench;
  // Now and then, even so short a run gets a sample.
  do bench.out("TSCOPE_SAMPLE_HZ=1 ts-record --sample -o log true");
  while (loaded_log(bench / "log").count(id_of("time_sample")) != 0);
  check_one_warning(bench.sh("ts-prof log"), {"although sampling was on"});
  bench.out("gcc -static -pthread -o static " + source("tests/programs/process_tree.c") +
            "; unprivileged totals ts-record --sample -o log ./static spin 400");
  check_one_warning(bench.sh("ts-prof log"), {"the kernel refuses perf events"});
}

TEST_SUITE_END();
