// Neither ts-record nor its log may harm the program, its owner or its machine.
#include "tests/support/recording.hpp"
#include "tests/support/scripted_threads.hpp"
#include "text/secrets.hpp"

#include <cmath>

using namespace tscope::testing;

namespace {

/// Spaces part the words.
std::string kept_of(std::string command) {
  std::ranges::replace(command, ' ', '\0');
  std::string room(2 * command.size() + 1, '\0');
  std::string kept(tscope::eventlog::without_secrets(command, room));
  std::ranges::replace(kept, '\0', ' ');
  return kept.substr(0, kept.size() - 1);
}

} // namespace

TEST_SUITE_BEGIN("ts-record-harm");

TEST_CASE("a log keeps the words that name the work, and no others") {
  for (const auto& [command, kept] : std::initializer_list<std::pair<std::string, std::string>>{
           {"git pack-objects --threads=8 -q out/a.pack", ""},
           {"cc -O2 -c src/parse.c -o ../parse.o", ""},
           {"./solve spin 250 0.5 512M", ""},
           {"mysql -u root -phunter2 shop", "mysql -u * -p* *"},
           {"client --password=1234 --api-key a.txt --pin 1234",
            "client --password=* --api-key * --pin *"},
           {"curl -H Authorization:xyz https://me:pw@host/a.txt", "curl -H * *"},
           {"pigz -p 8 -p16 a.tar", ""},
           {"sshpass -p 1234 -p my.word -p4321 a.txt", "sshpass -p * -p * -p* a.txt"},
           {"env TOKEN=abc job 123456", "env * * *"},
           {"aws s3 wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "aws * *"}}) {
    CHECK(kept_of(command) == (kept.empty() ? command : kept));
    CHECK(kept_of(kept_of(command)) == kept_of(command));
  }
}

TEST_CASE("a password reaches neither the log nor its report, unless all arguments are asked for") {
  const workbench bench;
  const std::string job = " sh -c 'process-tree spin 30 hunter2; true' --password=hunter2";
  bench.out("ts-record -o safe" + job + "; TSCOPE_ARGUMENTS=all ts-record -o all" + job +
            "; TSCOPE_OUTPUT=own scenarios numbers 1 --token hunter2");
  for (const std::string log : {"safe", "own"}) CHECK(!contains(read_file(bench / log), "hunter2"));
  CHECK(contains(bench.figures(".program", "safe"), "sh -c * --password=*"));
  CHECK(contains(bench.figures(".program", "all"), "--password=hunter2"));
  CHECK(contains(bench.figures(".threads[].name", "all"), "spin 30 hunter2"));
}

TEST_CASE("the reports of an older log leave its passwords out too") {
  using tscope::eventlog::append;
  scripted_threads script;
  script.is_tree = true;
  script.add("mysql -phunter2 [fork]").run("query", 100);
  std::string older;
  append<"format_version">(older, 0, 2);
  append<"arguments">(older, 0, 0, std::string_view("job\0--token\0hunter2\0", 20));
  std::string bytes = script.bytes();
  const workbench bench(bytes.insert(bytes.size() - tscope::eventlog::end_marker.size(), older));
  CHECK(bench.figures(".program, .threads[0].name") == "job --token * mysql -p* [fork]");
  CHECK(!contains(bench.out("ts-stat --json log; ts-report -o page log; cat page"), "hunter2"));
  CHECK(contains(bench.out("TSCOPE_ARGUMENTS=all ts-stat --json log"), "--token hunter2"));
}

TEST_CASE("a log of wake-ups stays within twice its limit, and its work stays right") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    const double used = std::stod(bench.out("TSCOPE_MAX_SIZE=200K unprivileged " + mode +
                                            " ts-record -o log fragile-host ping-pong"));
    CHECK(std::filesystem::file_size(bench / "log") <= 400U << 10U);
    bench.valid("log");
    CHECK(std::abs(std::stod(bench.figures(".work_ns")) - used) <= 0.05 * used + 1e7);
    CHECK(contains(bench.figures(".caveats[]"), "has only sums"));
    CHECK(bench.figures(
              R"([.waits[] | select(.reason == "semaphore").wait.count] | add > 10000)") == "true");
  }
}

TEST_CASE("a thread that waits for room in its buffer loses no event") {
  const workbench bench;
  // The variable starts with the recorder's id.
  write_file(bench / "job", "recorder=${TSCOPE_RECORDER%%:*}\n"
                            "fragile-host ping-pong & job=$!\n"
                            "while kill -0 $job 2>/dev/null; do\n"
                            "  kill -STOP $recorder; sleep 0.4; kill -CONT $recorder; sleep 0.05\n"
                            "done\n");
  bench.out("TSCOPE_WAKERS=off TSCOPE_BUFFER=256K ts-record -o log bash job");
  const loaded_log log = bench.valid("log");
  CHECK(log.count(id_of("tracer_wait")) > 0);
  CHECK(log.count(id_of("events_lost")) == 0);
}

TEST_CASE("a log leaves room on a small disk") {
  if (skips(scratch().shell("unshare -rm true").status != 0, "namespaces are refused")) return;
  const workbench bench;
  const outcome result =
      bench.sh("mkdir small; unshare -rm sh -c 'mount -t tmpfs -o size=2M none small && "
               "ts-record -o small/log fragile-host ping-pong && cp small/log .'");
  CHECK_MESSAGE(contains(result.err, "room on its disk"), result.err);
  CHECK(std::filesystem::file_size(bench / "log") <= 1U << 20U);
  CHECK(bench.valid("log").ending() == "log ends: exit");
}

TEST_CASE("a traced process has no thread or child of ours, and nor do its children") {
  const workbench bench;
  for (const std::string& mode : kernel_modes())
    CHECK(bench.out("unprivileged " + mode + " ts-record --sample -o log fragile-host family") ==
          bench.out("fragile-host family"));
}

TEST_CASE("no hook takes over 2 KB more of a thread's stack") {
  const workbench bench;
  const strings alone = bench.lines("fragile-host depths");
  const strings traced = bench.lines("ts-record -o log fragile-host depths");
  REQUIRE(traced.size() == alone.size());
  CHECK(alone.size() >= 6);
  for (std::size_t call = 0; call < alone.size(); ++call)
    CHECK_MESSAGE(std::stoi(traced[call]) - std::stoi(alone[call]) <= 2048, traced[call]);
}

TEST_CASE("a program may have a tiny signal stack, or forbid rdtsc") {
  const workbench bench;
  for (const std::string way : {"tiny-signal-stack", "no-rdtsc"}) {
    CAPTURE(way);
    if (way == "no-rdtsc" && skips_off_x86_64()) continue;
    bench.out("unprivileged totals ts-record --sample -o log fragile-host " + way);
    bench.valid("log");
  }
}

TEST_CASE("a program finds no signal stack of ours, and gets the first key for thread data") {
  const workbench bench;
  CHECK(bench.out("unprivileged totals ts-record --sample -o log fragile-host leftovers") ==
        bench.out("fragile-host leftovers"));
}

TEST_CASE("a library's constructor may load and unload another before the hooks have started") {
  const workbench bench;
  write_file(bench / "probe.c",
             "#include <dlfcn.h>\n__attribute__((constructor)) static void probe(void) {"
             "dlclose(dlopen(\"./plugin.so\", RTLD_NOW)); }");
  bench.out("gcc -shared -x c /dev/null -o plugin.so; gcc -shared -fPIC probe.c -o probe.so;"
            "echo 'int main(void) {}' | gcc -x c - -x none -Wl,--no-as-needed ./probe.so; "
            "ts-record -o log ./a.out");
  CHECK(bench.valid("log").count(id_of("context_create")) == 1);
}

TEST_CASE("a process that the recorder cannot take in runs on without its hooks") {
  const workbench bench;
  // The recorder has no room to map the buffers of so many.
  write_file(bench / "job",
             "for each in $(seq 24); do (for turn in $(seq 60); do /bin/true; done) & done; wait");
  bench.out("ulimit -v 900000; TSCOPE_BUFFER=4K timeout 100 ts-record -o log sh job");
  bench.valid("log");
}

TEST_CASE("a pipe that the program inherits ends when the program closes it") {
  const workbench bench;
  write_file(bench / "job", "exec 3>&-\n" + until("test -e seen"));
  bench.out("ts-record -o log sh job 3>&1 >/dev/null 2>&1 | { cat; touch seen; }");
  CHECK(bench.figures(".elapsed_ns < 1e11") == "true");
}

TEST_CASE("ts-prof says when short threads have left most of the CPU time unsampled") {
  if (skips_without_switches()) return;
  const workbench bench;
  bench.out(
      "TSCOPE_SAMPLE_HZ=100 ts-record -o log sh -c 'for each in $(seq 800); do /bin/true; done'");
  CHECK(contains(bench.sh("ts-prof log").err, "the samples stand for only"));
}

TEST_CASE("a program on musl runs, and is recorded from outside") {
  if (skips_without("musl-gcc")) return;
  const workbench bench;
  bench.out("echo 'int main(void) { return 5; }' | musl-gcc -xc - -o musl");
  const outcome result = bench.sh("ts-record -o log ./musl");
  CHECK(result.status == 5);
  CHECK(contains(result.err, "recorded from outside"));
  CHECK(bench.sh("ts-record -o log sh -c './musl; exit $?'").status == 5);
  CHECK(bench.valid("log").count(id_of("context_create")) == 2);
}

TEST_CASE("a stale debug link sends nobody to debuginfod") {
  const workbench bench;
  // libdw would load this in place of the real client.
  write_file(bench / "spy.c", fmt::format(R"(#include <fcntl.h>
#include <stdlib.h>
__attribute__((constructor)) static void tell(void) {{
  if (getenv("DEBUGINFOD_URLS")) creat("{}", 0600);
}})",
                                          bench / "asked"));
  bench.out(
      "gcc -shared -fPIC spy.c -o libdebuginfod.so.1; cp /bin/true lines;"
      "objcopy --strip-all --add-gnu-debuglink=lines $(which plain-threads) split; cp /bin/sh "
      "lines;"
      "DEBUGINFOD_URLS=http://127.0.0.1:1 LD_LIBRARY_PATH=$PWD ts-record -o log ./split jump");
  CHECK(contains(bench.out("ts-dump --event wait_site log"), "\"split+0x"));
  CHECK(!std::filesystem::exists(bench / "asked"));
}

TEST_SUITE_END();
