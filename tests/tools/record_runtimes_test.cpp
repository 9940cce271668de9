// Which OpenMP runtime a program gets, and what is said when it cannot be traced.
#include "tests/support/openmp_builds.hpp"

using namespace tscope::testing;

namespace {

/// `name`.so, which has a copy of libgomp under a name of its own, as auditwheel makes them.
void build_wheel(const workbench& bench, const std::string& name, const std::string& options = "") {
  bench.out(fmt::format("cp $(gcc -print-file-name=libgomp.so.1) libgomp-{0}.so.1 &&"
                        "patchelf --set-soname libgomp-{0}.so.1 libgomp-{0}.so.1 &&"
                        "gcc -O2 -g -fopenmp -fPIC {1} -c {2} -o {0}.o &&"
                        "gcc -shared {0}.o libgomp-{0}.so.1 -Wl,-rpath,$PWD {1} -o {0}.so",
                        name, options, source("tests/programs/openmp_plugin.c")));
}

std::string plugin_host(const workbench& bench) {
  bench.out("gcc -DHOST -D_GNU_SOURCE -o host " + source("tests/programs/openmp_plugin.c"));
  return bench / "host";
}

void check_lacks_openmp(const openmp_run& run, const std::string& cause) {
  CHECK(contains(run.said, cause));
  CHECK(run.log.count(id_of("conjunction_begin")) == 0);
  CHECK(run.figure(".span_is") == "approximate");
  CHECK(contains(run.figure(".caveats | join(\" \")"), cause));
}

const std::string tool_source =
    "#include <stdio.h>\nstatic int start(void) { puts(\"tool\"); return 1; }\n"
    "static void end(void) {}\nvoid* tool[3] = {start, end};\n"
    "void* ompt_start_tool(void) { return tool; }\n";

} // namespace

TEST_SUITE_BEGIN("ts-record-runtimes");

TEST_CASE("a program has the libraries that it would have untraced, and two of ours") {
  if (skips_without("clang")) return;
  const workbench bench;
  write_file(bench / "maps.c", "#include <stdio.h>\nint main(void) {\n#pragma omp parallel\n"
                               "fflush(stdout);\nFILE* maps = fopen(\"/proc/self/maps\", \"r\");\n"
                               "for (int c; (c = getc(maps)) != EOF;) putchar(c);\n}");
  bench.out("mkdir own; cp $(clang -print-file-name=libomp.so.5) own/;"
            "gcc maps.c -o plain && gcc -fopenmp maps.c -o gnu &&"
            "clang -fopenmp -Wl,-rpath,$PWD/own maps.c -o llvm");
  const std::string libraries = " | grep -o '/.*\\.so.*' | sort -u";
  for (const std::string program : {"./plain", "./gnu", "./llvm"}) {
    CAPTURE(program);
    strings traced = bench.lines("ts-record " + program + libraries);
    CHECK(std::erase_if(traced, [](const std::string& each) {
            return each.ends_with("/libtscope-preload.so") || each.ends_with("/libtscope-hooks.so");
          }) == 2);
    CHECK(traced == bench.lines(program + libraries));
  }
  CHECK(contains(bench.out("ts-record ./llvm"), bench / "own/libomp.so.5"));
  CHECK(bench.valid("llvm.eventlog").count(id_of("conjunction_end")) == 1);
}

TEST_CASE("plugins each run on the libgomp that they bring, and dlsym finds none in the host") {
  if (skips_without("patchelf")) return;
  const workbench bench;
  build_wheel(bench, "lazy");
  build_wheel(bench, "eager", "-fno-plt -Wl,-z,now");
  const openmp_run run(
      "", fmt::format("{} {} {}", plugin_host(bench), bench / "lazy.so", bench / "eager.so"));
  CHECK(run.printed == "45 20903\n45 21606\nnone\n");
  CHECK(run.log.count(id_of("conjunction_end")) == 4);
  CHECK(run.log.count(id_of("spark_create")) == 7);
  CHECK(!contains(run.said, "lacks"));
}

TEST_CASE("a barrier or lock that ends a function goes to the libgomp of that function's library") {
  if (skips_without("patchelf")) return;
  for (const std::string options : {"", "-fno-plt -Wl,-z,now"}) {
    const workbench bench;
    build_wheel(bench, "outer", options);
    build_wheel(bench, "inner", options + " -DIDLE_AT_LOAD");
    const openmp_run run("timeout 60", fmt::format("{} --across {} {}", plugin_host(bench),
                                                   bench / "outer.so", bench / "inner.so"));
    CHECK(run.printed == "2 2 2 3\n");
  }
}

TEST_CASE("a libgomp that was unloaded is forgotten") {
  if (skips_without("patchelf")) return;
  const workbench bench;
  build_wheel(bench, "first");
  build_wheel(bench, "second");
  // With threads of its own, libgomp could not be unloaded.
  const openmp_run run("OMP_THREAD_LIMIT=1", fmt::format("{0} {1} {1} {2}", plugin_host(bench),
                                                         bench / "first.so", bench / "second.so"));
  CHECK(run.log.count(id_of("conjunction_end")) == 4);
}

TEST_CASE("the calls of GCC before 4.9, and the nested locks of OpenMP 2.5") {
  const workbench bench;
  write_file(bench / "old.c", R"(#include <stdio.h>
void GOMP_parallel_start(void (*)(void*), void*, unsigned), GOMP_parallel_end(void);
void init(void*), set(void*), unset(void*);
__asm__(".symver init, omp_init_nest_lock@OMP_1.0; .symver set, omp_set_nest_lock@OMP_1.0;"
        ".symver unset, omp_unset_nest_lock@OMP_1.0");
struct { int lock[2]; long beyond, count; } all;
static void add(void* unused) { set(&all); set(&all); ++all.count; unset(&all); unset(&all); }
int main(void) {
  init(&all);
  set(&all); printf("%ld ", all.beyond); unset(&all);
  GOMP_parallel_start(add, 0, 3); add(0); GOMP_parallel_end();
  printf("%ld\n", all.count);
})");
  bench.out("gcc -fopenmp old.c");
  const openmp_run run("", bench / "a.out");
  CHECK(run.printed == "0 3\n");
  CHECK(run.log.count(id_of("conjunct_end")) == 3);
}

TEST_CASE("regions that reach libgomp without passing through us are said to be missing") {
  const workbench bench;
  bench.out(fmt::format("gcc -O2 -fopenmp -fPIC -c {} -o bare.o && gcc -shared bare.o -o bare.so",
                        source("tests/programs/openmp_plugin.c")));
  bench.out("gcc -DHOST -D_GNU_SOURCE -o host -Wl,--no-as-needed -lgomp " +
            source("tests/programs/openmp_plugin.c"));
  const openmp_run run("", bench / "host" + " " + bench / "bare.so");
  check_lacks_openmp(run, "reach libgomp directly");
}

TEST_CASE("such a region is also reported, and harmless, on the threads of one that we have seen") {
  const workbench bench;
  write_file(bench / "bare.c", "void on_each(void (*body)(void)) {\n"
                               "#pragma omp parallel num_threads(2)\nbody();\n}");
  write_file(bench / "main.c", R"(#include <pthread.h>
#include <stdio.h>
void on_each(void (*)(void));
static void make_task(void) {
#pragma omp task
  fflush(stdout);
}
static void first(void) {
#pragma omp parallel num_threads(2)
  fflush(stdout);
}
/* Its array is where the first region's frames were. */
static int count_changes(int is_cancellable) {
  volatile long stack[512];
  static long before[512];
  int changes = 0;
  for (int each = 0; each < 512; ++each) before[each] = stack[each];
  pthread_setcanceltype(is_cancellable, NULL);
  if (!is_cancellable) on_each(make_task);
#pragma omp parallel num_threads(2) if (is_cancellable)
  make_task();
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
  for (int each = 0; each < 512; ++each) changes += before[each] != stack[each];
  return changes;
}
int main(int count, char** words) { first(); printf("%d\n", count_changes(count > 1)); })");
  bench.out("gcc -fopenmp -fPIC -c bare.c && gcc -shared bare.o -o bare.so &&"
            "gcc -fopenmp main.c $PWD/bare.so");
  for (const auto& [argument, cause] :
       {std::pair{"", "reach libgomp directly"}, {" cancellable", "asynchronous cancellation"}}) {
    const openmp_run run("", bench / "a.out" + argument);
    CHECK(run.printed == "0\n");
    CHECK(contains(run.said, cause));
    CHECK(run.figure(".span_is") == "approximate");
  }
}

TEST_CASE("one plugin's stubs for OpenMP do not serve another's calls") {
  if (skips_without("patchelf")) return;
  const workbench bench;
  write_file(bench / "stubs.c", R"(#include <stdlib.h>
void GOMP_critical_start(void) { abort(); }
void add_up(long* sum) {}
long count_threads(int wanted) { return 1; })");
  bench.out("gcc -shared -fPIC stubs.c -o stubs.so");
  build_wheel(bench, "real");
  const openmp_run run(
      "", fmt::format("{} {} {}", plugin_host(bench), bench / "stubs.so", bench / "real.so"));
  CHECK(run.printed == "0 1\n45 21606\nnone\n");
}

TEST_CASE("a child's first region needs no lock that the loader held at the fork") {
  const workbench bench;
  write_file(bench / "held.c", R"(#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static _Atomic int is_held, has_forked;
static int hold(struct dl_phdr_info* each, size_t size, void* unused) {
  for (is_held = 1; !has_forked;) {}
  return 1;
}
static void* walk(void* unused) { dl_iterate_phdr(hold, 0); return 0; }
int main(void) {
  pthread_t thread; int status;
  for (pthread_create(&thread, 0, walk, 0); !is_held;) {}
  if (fork() == 0) {
#pragma omp parallel num_threads(2)
    alarm(20);
    return 0;
  }
  has_forked = 1;
  return wait(&status) < 0 || status != 0;
})");
  bench.out("gcc -fopenmp held.c && timeout 300 ts-record ./a.out");
}

TEST_CASE("copying a task's objects is work, and a large taskloop of them fits its stack") {
  const workbench bench;
  write_file(bench / "copies.cpp", R"(#include <cstdlib>
#include <ctime>
double seconds;
struct slow {
  slow() {}
  slow(const slow&) { for (auto start = clock(); clock() < start + seconds * CLOCKS_PER_SEC;) {} }
  int one = 1;
};
int main(int, char** words) {
  slow data;
  int tasks = std::atoi(words[1]), sum = 0;
  seconds = 0.04 / tasks;
#pragma omp parallel num_threads(1)
  {
#pragma omp taskloop firstprivate(data) num_tasks(tasks) shared(sum)
    for (int each = 0; each < tasks; ++each) sum += data.one;
    for (int each = 0; each < 4; ++each) {
#pragma omp task firstprivate(data) depend(inout : sum) shared(sum)
      sum -= data.one;
    }
  }
  return sum != tasks - 4;
})");
  bench.out("g++ -fopenmp copies.cpp");
  CHECK(openmp_run("", bench / "a.out 4").figure(".work_ns >= 76e6") == "true");
  CHECK(contains(openmp_run("ulimit -s 8192;", bench / "a.out 28000").said, "over 1,024"));
}

TEST_CASE("another OMPT tool starts however it was asked for, and the log says what that costs") {
  if (skips_without("clang")) return;
  const workbench bench;
  write_file(bench / "tool.c", tool_source);
  bench.out("clang -fopenmp -c " + source("tests/programs/openmp.c") +
            "; gcc -shared -fPIC tool.c -o libtool.so; clang -fopenmp openmp.o -o plain;"
            "clang -fopenmp openmp.o tool.c -o inside;"
            "clang -fopenmp openmp.o -L. -Wl,--no-as-needed,-rpath,$PWD -ltool -o linked");
  const std::string plain = bench / "plain";
  for (const auto& [variables, path] :
       {std::pair{"OMP_TOOL_LIBRARIES=" + bench / "libtool.so", plain},
        {"LD_PRELOAD=" + bench / "libtool.so", plain},
        {"", bench / "inside"},
        {"", bench / "linked"}}) {
    CAPTURE(variables);
    CAPTURE(path);
    const openmp_run run(variables, path + " tasks");
    CHECK(run.printed == "tool\n144\n");
    check_lacks_openmp(run, "another was asked for");
  }
  for (const std::string threads : {"1", "2"})
    check_lacks_openmp(openmp_run("OMP_TOOL=disabled OMP_NUM_THREADS=" + threads, plain + " tasks"),
                       "OMP_TOOL keeps libomp");
}

TEST_SUITE_END();
