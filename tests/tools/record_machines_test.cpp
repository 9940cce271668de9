// Kernels, namespaces, bindings and numbers of threads that are not the usual ones.
#include "tests/support/recording.hpp"

using namespace tscope::testing;

namespace {

const std::string spinning = R"(#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static long used(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
__attribute__((noinline)) static void work(long ms) {
  for (const long end = used() + ms; used() < end;) for (volatile int each = 0; each < 100000; ++each) {}
}
)";

void build_spinner(const workbench& bench, const std::string& rest, const std::string& flags = "") {
  write_file(bench / "p.c", spinning + rest);
  bench.out("gcc -g -O1 -pthread p.c -o p " + flags);
}

} // namespace

TEST_SUITE_BEGIN("ts-record-machines");

TEST_CASE("the run's CPUs are those that its threads were bound to, whenever that was") {
  const workbench bench;
  if (skips(bench.out("nproc") == "1\n", "it needs two CPUs")) return;
  build_spinner(bench, "int main(void) {\n#pragma omp parallel num_threads(2)\nwork(200);\n}",
                "-fopenmp");
  bench.out("OMP_PROC_BIND=spread OMP_PLACES=threads ts-record -o both ./p;"
            "ts-record -o one taskset -c $(cut -d' ' -f39 /proc/self/stat) ./p");
  CHECK(bench.figures(".cpus", "both") == "2");
  CHECK(bench.figures(".cpus", "one") == "1");
}

TEST_CASE("samples come unasked where the kernel takes them, and otherwise one line says how") {
  const workbench bench;
  const auto samples_after = [&](const std::string& command) {
    bench.out(command + " -o log process-tree spin 200 2>said");
    return bench.valid("log").count(id_of("time_sample"));
  };
  CHECK(samples_after("TSCOPE_SWITCHES=auto unprivileged totals ts-record") == 0);
  CHECK(bench.out("grep -c -- --sample said") == "1\n");
  CHECK(samples_after("TSCOPE_SAMPLE_HZ= unprivileged totals ts-record --sample") != 0);
  if (skips_without_switches()) return;
  CHECK(samples_after("unprivileged switches ts-record") != 0);
  CHECK(samples_after("ts-record --no-sample") == 0);
}

TEST_CASE("a delay leaves out the start") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    build_spinner(bench, "int main(void) { getchar(); usleep(1000); work(100); }");
    bench.out(input_until("test -s log") + "unprivileged " + mode +
              " ts-record --delay 300ms -o log ./p");
    bench.valid("log");
    CHECK(bench.figures(".work_ns | . > 95e6 and . < 120e6") == "true");
    CHECK(contains(bench.out("ts-dump --event wait_site log"), "p.c:"));
    CHECK(contains(bench.sh("ts-record --delay 1h -o log true").err, "before the delay"));
    bench.valid("log");
  }
}

TEST_CASE("an exec by another thread than the first loses no work") {
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    const workbench bench;
    build_spinner(
        bench,
        R"(static void* again(void* unused) { work(200); execl("./p", "p", "2", NULL); return unused; }
int main(int count, char** words) {
  pthread_t thread;
  if (count > 1) return work(200), 0;
  pthread_create(&thread, 0, again, 0);
  pause();
})");
    bench.out("unprivileged " + mode + " ts-record -o log ./p");
    bench.valid("log");
    CHECK(bench.figures(
              R"((.work_ns | . > 380e6 and . < 450e6), any(.caveats[]; test("set-uid")))") ==
          "true false");
  }
}

TEST_CASE("in a time namespace, the kernel's records keep their times") {
  const std::string shifted = "unshare -T --monotonic 1000 --fork ";
  const workbench bench;
  if (skips(bench.sh(shifted + "true").status != 0, "namespaces are refused") ||
      skips_without_switches())
    return;
  bench.out(shifted + "ts-record -o log cpu-users unhooked 1 50");
  CHECK(bench.figures(".waits[0].wait.total_ns > 2.9e8, .work_ns > 9e7") == "true true");
}

TEST_CASE("a thread that works is recorded, however many others sleep") {
  if (skips_without_switches()) return;
  const workbench bench;
  build_spinner(bench, R"(static void* rest(void* unused) { pause(); return unused; }
static void* toil(void* unused) { getchar(); while (access("enough", F_OK) != 0) work(10); return unused; }
int main(void) {
  pthread_t thread;
  for (int count = 0; count < 700; ++count) pthread_create(&thread, 0, rest, 0);
  pthread_create(&thread, 0, toil, 0);
  fclose(fopen("ready", "w"));
  pthread_join(thread, 0);
})");
  bench.out(input_until("test -s log") + "./p & server=$!\n" + until("test -e ready") +
            "ulimit -n 1024; ts-record -o log --pid $server &\n" +
            until("ts-prof --folded log 2>&1 | grep toil") + "touch enough; wait");
  CHECK(bench.figures(".threads | length") == "702");
  CHECK(contains(bench.out("ts-prof --folded log"), "toil;work"));
}

TEST_CASE("threads that start while we attach have their switches, and each sample once") {
  if (skips_without_switches()) return;
  const workbench bench;
  build_spinner(bench, R"(static pthread_rwlock_t gate;
static void* nap(void* unused) {
  pthread_rwlock_rdlock(&gate);
  for (int count = 0; count < 8; ++count) usleep(10000);
  work(20);
  return unused;
}
int main(void) {
  pthread_t threads[60];
  pthread_rwlock_wrlock(&gate);
  for (int count = 0; count < 60; ++count) { pthread_create(threads + count, 0, nap, 0); usleep(1500); }
  getchar();
  pthread_rwlock_unlock(&gate);
  nap(0);
  for (int count = 0; count < 60; ++count) pthread_join(threads[count], 0);
})");
  bench.out(input_until("test -s log") + "./p & TSCOPE_SAMPLE_HZ=1000 ts-record -o log --pid $!");
  CHECK(bench.out("ts-dump --event context_stop log | grep -o 'context=[0-9]*' | sort | uniq -c |"
                  "awk '$1 > 8' | wc -l") == "61\n");
  // The kernel's timer also counts what a hypervisor steals.
  CHECK(bench.figures(fmt::format("1.4 * (.work_ns + .cpu_time.stolen_ns) / 1e6 > {}",
                                  bench.valid("log").count(id_of("time_sample")))) == "true");
}

TEST_CASE("a ring's snapshot shows threads that deadlocked long before, with their lines") {
  const workbench bench;
  build_spinner(bench, R"(static pthread_mutex_t locks[2];
static pthread_barrier_t both;
static void* take_both(void* first) {
  pthread_mutex_lock(&locks[first != 0]);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&locks[first == 0]);
  return 0;
}
int main(void) {
  pthread_t thread;
  pthread_barrier_init(&both, 0, 3);
  pthread_create(&thread, 0, take_both, 0);
  pthread_create(&thread, 0, take_both, locks);
  pthread_barrier_wait(&both);
  for (int turn = 0; turn < 8000; ++turn) usleep(10);
  fclose(fopen("ready", "w"));
  getchar();
})");
  bench.out(input_until("test -e ring.snapshot-1") +
            "ts-record --ring 64K -o ring ./p & recorder=$!\n" + until("test -e ready") +
            "kill -USR2 $recorder; wait");
  CHECK(bench.valid("ring.snapshot-1").count(id_of("excerpt")) == 1);
  CHECK(bench.figures(R"(.waits[] | select(.reason == "lock") | .site, .wait.count)",
                      "ring.snapshot-1") == "p.c:19 2");
}

TEST_SUITE_END();
