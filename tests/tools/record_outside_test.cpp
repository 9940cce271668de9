// Processes with nothing of ours in them: running ones and static ones. And recordings of a set
// length.
#include "tests/support/recording.hpp"

#include <cmath>
#include <csignal>

using namespace tscope::testing;

namespace {

/// One thread works for 300 ms once the pipe "go" is opened, and stays until the input ends.
/// Another sleeps throughout. It prints the CPU time of that work, and what a tracer could have
/// changed.
constexpr std::string_view server = R"(
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static long used(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}
__attribute__((noinline)) static void crunch(void) { for (volatile int each = 0; each < 1000000; ++each) {} }
static void* serve(void* unused) {
  pthread_setname_np(pthread_self(), "worker");
  const long before = used();
  while (used() < before + 300000000) crunch();
  printf("%ld\n", used() - before);
  pthread_setname_np(pthread_self(), "worker done");
  getchar();
  return unused;
}
static void* rest(void* unused) { pthread_setname_np(pthread_self(), "sleeper"); pause(); return unused; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, rest, 0);
  fclose(fopen("ready", "w"));
  close(open("go", O_RDONLY));
  pthread_create(&thread, 0, serve, 0);
  pthread_join(thread, 0);
  sigset_t pending;
  sigpending(&pending);
  printf("descriptor %d, child %d, pending %d\n", dup(0), wait(0), !sigisemptyset(&pending));
  return 7;
})";

void build_server(const workbench& bench, const std::string& flags) {
  static const workbench once{std::string(server), "server.c"};
  const std::string path = once / ("server" + flags);
  if (!std::filesystem::exists(path))
    once.out("gcc -g -O1 -pthread server.c -o " + path + " " + flags);
  bench.out("mkfifo go; cp " + path + " server");
}

/// From outside, the CPU time after a thread's last reading may be lost.
std::string until_work_is_read() {
  return input_until("ts-dump log | grep 'worker done'");
}

void check_account_of_server(const workbench& bench, const outcome& result, bool has_samples) {
  INFO(result.err);
  CHECK(contains(result.out, "descriptor 3, child -1, pending 0"));
  bench.valid("log");
  const double used = std::stod(result.out);
  // The other threads also take a little.
  CHECK(std::abs(std::stod(bench.figures(".work_ns")) - used) <= 0.05 * used + 2e7);
  const std::string report = bench.out("ts-stat --threads log | tr -s ' \\n' ' '");
  for (const char* part : {"worker", "sleeper"}) CHECK_MESSAGE(contains(report, part), report);
  CHECK_MESSAGE(contains(report, "the sites of waits"), report);
  if (has_samples)
    CHECK(contains(bench.out("ts-prof --folded log"), "serve;crunch"));
  else
    CHECK(contains(report, "samples, for which the kernel refuses perf events"));
}

void check_running_server(const std::string& input) {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    build_server(bench, "");
    const outcome result = bench.sh(input + "unprivileged switches ./server & server=$!\n" +
                                    until("test -e ready") + "unprivileged " + mode +
                                    " ts-record --sample -o log --pid $server & recorder=$!\n" +
                                    until("test -s log") + ": > go; wait $recorder; wait $server");
    CHECK(result.status == 7);
    check_account_of_server(bench, result, mode == "switches");
  }
}

void check_static_server(const std::string& input) {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    build_server(bench, "-static");
    const outcome result = bench.sh("rm go; " + input + "unprivileged " + mode +
                                    " ts-record --sample -o log ./server");
    CHECK(result.status == 7);
    CHECK(contains(result.err, "statically linked"));
    check_account_of_server(bench, result, mode == "switches");
    CHECK(contains(bench.out("ts-dump log"), "./server"));
  }
}

} // namespace

TEST_SUITE_BEGIN("ts-record-outside");

TEST_CASE("a running process is recorded until it ends, with perf events or without") {
  check_running_server(until_work_is_read());
}

TEST_CASE("a static program is recorded from outside, and runs as it would") {
  check_static_server(until_work_is_read());
}

TEST_CASE("from outside, little is lost of a thread that ends between readings" * real_timing()) {
  check_running_server("");
  check_static_server("");
}

TEST_CASE("the process outlasts a duration or Ctrl-C, and nothing of it has changed") {
  const workbench bench;
  build_server(bench, "");
  child running(bench, {"./server"});
  const std::string pid = std::to_string(running.pid());
  const std::string state =
      fmt::format("cd /proc/{}; cat maps; ls fd task; grep ^Sig[BIC] status", pid);
  bench.out(until(fmt::format("test -e ready && grep -q sleeper /proc/{}/task/*/comm", pid)));
  // An open file may come and go as it starts.
  const std::string before = bench.out(until(fmt::format("! test -e /proc/{}/fd/3", pid)) + state);

  bench.out("ts-record --sample --duration 0.2s --pid " + pid);
  bench.valid("server.eventlog");
  CHECK(contains(bench.out("ts-dump server.eventlog"), "its duration"));

  child recording(bench, {built("tools/ts-record"), "-o", "log", "--pid", pid});
  bench.out(until("test -s log"));
  recording.send(SIGINT);
  const outcome recorded = recording.wait();
  CHECK(recorded.status == 0);
  CHECK(contains(recorded.err, "wrote"));
  bench.valid("log");

  CHECK(bench.out(state) == before);
  bench.out(": > go");
  CHECK(running.wait().status == 7);
}

TEST_CASE("after its duration, a program that we started runs on untraced" * with_hooks()) {
  for (const std::string flags : {"", "-static"}) {
    CAPTURE(flags);
    const workbench bench;
    build_server(bench, flags);
    const outcome result =
        bench.sh("ts-record --duration 1s -o log ./server & recorder=$!\n" +
                 until("ts-dump log 2>/dev/null | grep 'its duration' >/dev/null") +
                 ": > go; wait $recorder");
    CHECK(result.status == 7);
    CHECK(contains(result.out, "descriptor 3, child -1"));
    bench.valid("log");
    CHECK(contains(bench.out("ts-stat --threads log"), "sleeper"));
    CHECK(!contains(bench.out("ts-stat --threads log"), "worker"));
  }
}

TEST_CASE("a running process can be kept in a ring") {
  const workbench bench;
  build_server(bench, "");
  bench.out("./server </dev/null >/dev/null & server=$!\n" + until("test -e ready") +
            "ts-record --ring 64K -o ring --pid $server 2>said & recorder=$!\n" +
            until("grep -q recording said") +
            until("kill -USR2 $recorder; test -e ring.snapshot-1") +
            ": > go; wait $recorder; wait $server || true");
  CHECK(bench.valid("ring.snapshot-1").ending() == "log ends: snapshot");
  CHECK(contains(bench.figures(".threads[].name", "ring.snapshot-1"), "server"));
  bench.valid("ring");
}

TEST_CASE("a pid or a duration that cannot serve gets its cause") {
  const workbench bench;
  for (const auto& [arguments, status, cause] :
       {std::tuple{"--pid 2147483647", 1, "there is no process 2147483647"},
        {"--pid redis", 2, "the number of a process"},
        {"--pid 0", 2, "the number of a process"},
        {"--pid 1 true", 2, "only one of them"},
        {"--sample --no-sample true", 2, "only one of"},
        {"--delay soon true", 2, "at least 1ms"},
        {"--duration 0s true", 2, "at least 1ms"},
        {"--duration=-3s true", 2, "at least 1ms"},
        {"--duration soon true", 2, "at least 1ms"},
        {"--duration 1s", 2, "PROGRAM is required"}}) {
    INFO(std::string(arguments));
    const outcome result = bench.sh(std::string("ts-record ") + arguments);
    CHECK(result.status == status);
    CHECK_MESSAGE(contains(result.err, cause), result.err);
  }
  // Root makes a process of another user's, and everyone else has the first.
  const outcome result = bench.sh(geteuid() != 0 ? "ts-record --pid 1"
                                                 : "cp $(which ts-record) .; chmod a+rx .; setpriv "
                                                   "--reuid 1 ./ts-record --pid $$; exit $?");
  CHECK(result.status == 1);
  CHECK_MESSAGE(contains(result.err, "another user's"), result.err);
  CHECK(bench.logs().empty());
}

TEST_CASE("compiled code has the name that its map gives, even if that comes last" * with_hooks()) {
  if (skips_off_x86_64()) return;
  const workbench bench;
  write_file(bench / "jit.c", R"(
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
int main(void) {
  char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\xff\xcf\x75\xfc\xc3", 5); // counts its argument down
  while (clock() < CLOCKS_PER_SEC / 4) ((void (*)(int))code)(10000000);
  char name[64];
  sprintf(name, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(name, "w");
  fprintf(map, "nonsense\n%p 0x5 long Counter.down(int)\n", code);
  fclose(map);
  printf("%s", name);
})");
  bench.out("gcc jit.c -o jit; map=$(ts-record --sample -o log ./jit); rm $map");
  bench.valid("log");
  const std::string profile = bench.out("ts-prof log");
  CHECK_MESSAGE(contains(profile, "Counter.down"), profile);
  CHECK_MESSAGE(!contains(profile, "<unknown>"), profile);
}

TEST_SUITE_END();
