// ts-record on programs that were written with no thought of it.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

loaded_log check_unchanged(const workbench& bench, const std::string& command) {
  CAPTURE(command);
  const std::string variables = "OMP_NUM_THREADS=2 MAGICK_THREAD_LIMIT=2 ";
  CHECK(bench.out(variables + "ts-record -o run.eventlog -- " + command +
                  " > out && cksum < out") == bench.out(variables + command + " | cksum"));
  loaded_log log = bench.valid("run.eventlog");
  CHECK(log.engines() >= 2);
  CHECK(log.ending() == "log ends: exit");
  check_opens_in_threadscope(log.path());
  return log;
}

} // namespace

TEST_SUITE_BEGIN("ts-record-real");

TEST_CASE("pigz, xz and zstd") {
  const workbench bench;
  bench.out("seq 600000 > numbers");
  for (const std::string command : {"pigz -p2", "xz -1 -T2 --block-size=500K", "zstd -T2 -B1M"})
    CHECK(stops_for(check_unchanged(bench, command + " -c numbers"),
                    tscope::eventlog::stop_detail::condition) > 0);
}

TEST_CASE("ImageMagick, whose millions of free locks leave the log small") {
  const workbench bench;
  CHECK(check_unchanged(bench, "convert-im6 logo: -blur 0x2 -fft ppm:-")
            .count(id_of("conjunction_end")) >= 4);
  bench.out("ts-record -o plasma.eventlog convert-im6 -size 500x500 plasma: null:");
  loaded_log log = bench.valid("plasma.eventlog");
  log.forget_kernel_events();
  CHECK(log.events().size() < 2000);
}

TEST_CASE("a program on oneTBB, whose workers sleep on futexes") {
  const workbench bench;
  CHECK(stops_for(check_unchanged(bench, "tbb-sum"), tscope::eventlog::stop_detail::futex) > 0);
}

TEST_CASE("MPI ranks merge into one timeline") {
  const workbench bench;
  write_file(bench / "ranks.c",
             "#include <mpi.h>\n#include <stdio.h>\nint main(void) { int rank, sum; MPI_Init(0, 0);"
             "MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Allreduce(&rank, &sum, 1, MPI_INT, "
             "MPI_SUM, MPI_COMM_WORLD);"
             "if (!rank) printf(\"%d\\n\", sum); return MPI_Finalize(); }");
  // Shared memory between the ranks, and loopback for the launcher.
  CHECK(bench.out("mpicc ranks.c -o ranks; mpirun --allow-run-as-root --oversubscribe --mca pml "
                  "ob1 --mca btl self,vader "
                  "--mca oob_tcp_if_include lo --mca plm isolated -n 4 ts-record -o "
                  "run.%r.eventlog -- ./ranks;"
                  "ts-merge -o all run.0.eventlog run.1.eventlog run.2.eventlog run.3.eventlog") ==
        "6\n");
  CHECK(bench.logs().size() == 4);
  CHECK(bench.valid("all").count(id_of("pid")) == 4);
  check_opens_in_threadscope(bench / "all");
}

TEST_SUITE_END();
