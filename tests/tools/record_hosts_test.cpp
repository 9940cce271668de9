// What ts-record brings into a program, what it leaves on the disk, and what it says.
#include "tests/support/recording.hpp"

#include <csignal>

using namespace tscope::testing;

namespace {

const std::string hooks_library = built("runtime/libtscope-hooks.so");

/// Root has a capability that lifts the limit.
const std::string with_usual_lock_limit =
    std::string("ulimit -l 8192 && ") + (geteuid() == 0 ? "setpriv --bounding-set -ipc_lock " : "");

} // namespace

TEST_SUITE_BEGIN("ts-record-hosts");

TEST_CASE("what is preloaded needs only the C library, and has nothing for an unwinder to call") {
  const workbench bench;
  CHECK(bench.lines("readelf -d " + hooks_library +
                    " | sed -n 's/.*NEEDED.*\\[\\(.*\\)]/\\1/p' | grep -v ^ld-linux | sort -u") ==
        strings{"libc.so.6"});
  // Another copy of the unwinder than its own would run such code when a thread is cancelled.
  CHECK(!contains(bench.out("readelf -SW " + hooks_library), "gcc_except_table"));
  // It is slow, and may allocate.
  CHECK(!contains(bench.out("nm -D " + hooks_library), "__tls_get_addr"));
}

TEST_CASE("what is preloaded exports only our API, and functions that others define") {
  if (skips_without("clang")) return;
  const workbench bench;
  const strings exported = bench.lines("nm -D --defined-only " + hooks_library +
                                       " | awk '$2 ~ /[^A]/ { print $3 }' | sed '/tscope/s/@.*//'");
  const strings theirs =
      bench.lines("nm -D --defined-only -j $(gcc -print-file-name=libc.so.6) "
                  "$(gcc -print-file-name=libgomp.so.1) $(clang -print-file-name=libomp.so.5) | "
                  "sed 'p; s/@@/@/p; s/@.*//'");
  strings api =
      bench.lines("nm -D --defined-only -j " + built("runtime/libtscope.so") + " | grep tscope");
  api.emplace_back("tscope_mpi_hooks_2");
  api.emplace_back("__itt_api_init");
  const strings of_newer_runtimes{"GOMP_taskwait_depend_nowait@GOMP_5.1.1",
                                  "__kmpc_omp_taskwait_deps_51@VERSION"};
  CHECK(exported.size() > 200);
  for (const std::string& name : exported)
    CHECK_MESSAGE(std::ranges::count(theirs, name) + std::ranges::count(api, name) +
                          std::ranges::count(of_newer_runtimes, name) !=
                      0,
                  name);
}

TEST_CASE("a function of ours without a version stands only for versions that are all the same") {
  const workbench bench;
  CHECK(bench.out(
            "nm -D --defined-only -j " + hooks_library +
            " > ours; nm -D --defined-only $(gcc -print-file-name=libc.so.6) | sed 's/@.*//' |"
            "awk 'NR == FNR { ours[$1]; next } $3 in ours { print $3, $1 }' ours - |"
            "sort -u | cut -d' ' -f1 > names; grep -qx pthread_create names && uniq -d names") ==
        "");
}

TEST_CASE("a program that was bound to the condition variables of 2002 gets those") {
  if (skips_off_x86_64()) return;
  const workbench bench;
  write_file(bench / "old.c", R"(#include <pthread.h>
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5;"
        ".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
pthread_cond_t changed; pthread_mutex_t lock; int is_done;
static void* finish(void* unused) {
  pthread_mutex_lock(&lock); is_done = 1; pthread_cond_signal(&changed); pthread_mutex_unlock(&lock);
  return 0;
}
int main(void) {
  pthread_t thread; pthread_mutex_lock(&lock); pthread_create(&thread, 0, finish, 0);
  while (!is_done) pthread_cond_wait(&changed, &lock);
})");
  bench.out("gcc old.c && timeout 300 ts-record ./a.out");
  CHECK(stops_for(bench.valid("a.out.eventlog"), tscope::eventlog::stop_detail::condition) >= 1);
}

TEST_CASE("a plugin gets the libstdc++ that it brings") {
  const workbench bench;
  write_file(bench / "newer.map", "GLIBCXX_9.9.99 { global: newer; };");
  write_file(bench / "host.c", "#include <dlfcn.h>\nint main(void) { return "
                               "!dlopen(\"./plugin.so\", RTLD_NOW); }");
  bench.out(
      "echo 'int newer(void) { return 7; }' | gcc -xc -shared -fPIC - -o libstdc++.so.6 "
      "-Wl,--version-script=newer.map,-soname,libstdc++.so.6 &&"
      "echo 'int newer(void); int use(void) { return newer(); }' | gcc -xc -shared -fPIC - "
      "-xnone libstdc++.so.6 -Wl,-rpath,$PWD -o plugin.so && gcc host.c && ts-record ./a.out");
}

TEST_CASE("mlockall locks the program's memory and none of ours, and fails only where it would") {
  const workbench bench;
  bench.out(with_usual_lock_limit + "ts-record -o limited awkward-host lock-memory");
  CHECK(bench.valid("limited").engines() == 2);
  bench.out("ts-record awkward-host lock-memory");
  for (const std::string launcher : {"", "ts-record "})
    bench.out(with_usual_lock_limit + launcher + "awkward-host lock-too-much");
}

TEST_CASE("a limit on address space leaves the program most of it") {
  const workbench bench;
  const outcome result = bench.sh("ulimit -v 1400000; ts-record awkward-host map-a-gigabyte");
  CHECK(result.status == 0);
  CHECK(!contains(result.err, "cannot"));
}

TEST_CASE("TSCOPE_PIN=on pins a program's threads without hwloc") {
  const workbench bench;
  const std::string allowed = bench.out(
      "TSCOPE_PIN=on ts-record awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status");
  CHECK(allowed.find_first_not_of("0123456789") == allowed.size() - 1);
}

TEST_CASE("a file that is no eventlog is not overwritten, and the program does not start") {
  const workbench bench;
  for (const auto& [option, name] : {std::pair<std::string, std::string>{"-o data", "data"},
                                     {"-o rank.%r", "rank.0"},
                                     {"", "touch.eventlog"}}) {
    write_file(bench / name, "precious");
    const outcome result = bench.sh("ts-record " + option + " touch started");
    CHECK(result.status == 1);
    check_one_warning(result, {name, "not an eventlog"});
    CHECK(read_file(bench / name) == "precious");
    CHECK(!std::filesystem::exists(bench / "started"));
  }
  bench.out(": > empty && ts-record -o empty true && ts-record -o empty true && ts-check empty");
}

TEST_CASE("the children of a run that writes to a device leave no files") {
  for (const std::string device : {"/dev/null", "/dev/stdout", "link"}) {
    CAPTURE(device);
    const workbench bench;
    const outcome result = bench.sh("ln -s /dev/null link; ts-record -o " + device +
                                    " sh -c '/bin/true; /bin/true; :' | wc");
    CHECK_MESSAGE(contains(result.err, "(3 processes"), result.err);
    CHECK(!contains(result.err, "next:"));
    CHECK(bench.lines("ls") == strings{"link", "log"});
  }
}

TEST_CASE("a recorder that dies is named at once, and the program does not wait for it") {
  const workbench bench;
  const outcome result = bench.sh(
      "TSCOPE_BUFFER=4K ts-record -o run bash -c 'read -a all < /proc/$PPID/task/$PPID/children;"
      "for each in ${all[@]}; do read name < /proc/$each/comm; [[ $name = tscope-recorder ]] && "
      "kill -9 $each; done; until [[ $(< said) = *died* ]]; do :; done; exec 3<> <(:);"
      "for ((i = 0; i < 300; ++i)); do read -t 0.0001 -u 3; done; exit 7' 2> said");
  const std::string said = read_file(bench / "said");
  CHECK(result.status == 7);
  CHECK(bench.out("grep -c 'has died' said") == "1\n");
  CHECK(contains(said, "only the start of the run is in run"));
  CHECK(!contains(said, "stalled"));
}

TEST_CASE("\"wrote\" is said only of a whole log that exists, with its number of threads") {
  const workbench bench;
  for (const std::string command :
       {"-o a rm a", "-o a cp /dev/null a", "-o a cp /etc/passwd a", "-o /dev/full true"}) {
    const outcome result = bench.sh("rm -f a; ts-record " + command);
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK(!contains(result.err, "wrote"));
    CHECK(!contains(result.err, "next:"));
  }
  CHECK(contains(bench.sh("ts-record -o one true").err, "wrote one (1 thread"));
}

TEST_CASE("a child that hooks cannot reach runs as it would") {
  const workbench bench;
  bench.out("echo 'int main(void) { return 5; }' | gcc -static -xc - -o static &&"
            "printf '#!./static' > script && chmod +x script");
  for (const std::string command :
       {"sh -c './static; exit $?'", "sh -c './script; exit $?'", "env PATH=$PWD static",
        "awkward-host spawn-static", "awkward-host execl-static", "env -i /bin/sh -c 'exit 5'"}) {
    CAPTURE(command);
    CHECK(bench.sh("ts-record -o log " + command).status == 5);
    bench.valid("log");
  }
}

TEST_CASE("an exec needs no room on a signal stack") {
  if (skips(sysconf(_SC_MINSIGSTKSZ) > 4096, "this processor's state fills a small signal stack"))
    return;
  workbench().out(
      "awkward-host exec-on-signal-stack && ts-record awkward-host exec-on-signal-stack");
}

TEST_CASE("an exec ends no lock on its file") {
  workbench().out("awkward-host exec-locked-file && ts-record awkward-host exec-locked-file");
}

TEST_CASE("a forked child finds no lock of ours held") {
  workbench().out("ts-record -o /dev/null awkward-host fork-while-unloading");
}

TEST_CASE("the clean-up of a thread that was cancelled in a wait is work") {
  const workbench bench;
  bench.out("ts-record -o run awkward-host clean-up-after-cancel");
  CHECK(bench.out("ts-stat --json run | jq '.work_ns >= 45e6'") == "true\n");
}

TEST_CASE("a missing folder is named in plain words") {
  const workbench bench;
  const outcome result = bench.sh("mkdir gone; cd gone; rmdir ../gone; ts-record true");
  CHECK(result.status == 1);
  check_one_warning(result, {"cannot write true.eventlog in the current folder: No such file"});
}

TEST_CASE("without /proc the refusal says so") {
  if (skips(scratch().shell("unshare -rm true").status != 0, "namespaces are refused")) return;
  check_one_warning(
      workbench().sh("unshare -rm sh -c 'mount -t tmpfs none /proc && ts-record true'"),
      {"needs /proc"});
}

TEST_CASE("a program that replaces the functions for memory, as UCX does, gets no calls of ours") {
  const workbench bench;
  write_file(bench / "own.c", R"(#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
void mmap(void) { abort(); }
void mremap(void) { abort(); }
void munmap(void) { abort(); }
void madvise(void) { abort(); }
static void* nap(void* unused) { usleep(1000); return unused; }
int main(void) { pthread_t thread; pthread_create(&thread, 0, nap, 0); return pthread_join(thread, 0); })");
  bench.out("gcc -rdynamic -pthread own.c -o own; ts-record --sample -o log ./own");
  CHECK(bench.valid("log").count(id_of("thread_create")) == 2);
}

TEST_SUITE_END();
