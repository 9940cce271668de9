// MPI's ranks under ts-record, and their logs together.
#include "tests/support/mpi_libraries.hpp"
#include "tests/support/scripted_threads.hpp"
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

bool skips_without_mpi(const mpi_library& library) {
  return skips_without(std::string("mpicc.") + library.suffix) ||
         skips_without(std::string("mpirun.") + library.suffix);
}

std::string mpi_job_for(const mpi_library& library) {
  static const scratch folder;
  const std::string path = folder / library.suffix;
  if (!std::filesystem::exists(path))
    REQUIRE(folder
                .shell(fmt::format("mpicc.{} -O2 -g -fopenmp -o {} {}", library.suffix, path,
                                   source("tests/programs/mpi_job.c")))
                .status == 0);
  return path;
}

/// Leaves each rank's log under its number, and all of them in "log". Gives what the job printed.
std::string record_job(const workbench& bench, const mpi_library& library, int ranks,
                       const std::string& command) {
  return bench.out("OMP_WAIT_POLICY=passive " + library.launcher(ranks) +
                   "ts-record --sample -o %r -- " + command +
                   " && rm -f log && ts-merge -o log [0-9]");
}

template <class Judge> void for_each_mpi(const Judge& judge) {
  for (const mpi_library& library : mpi_libraries) {
    CAPTURE(std::string(library.suffix));
    if (!skips_without_mpi(library)) judge(workbench(), library);
  }
}

/// As if the host's wall clock were that much ahead.
void set_clock_forward(const workbench& bench, const std::string& name, std::int64_t nanoseconds) {
  const loaded_log log(bench / name);
  const event clock = log.all(id_of("wall_clock")).at(0);
  const std::uint64_t seconds = get<"wall_clock", "seconds">(clock);
  const std::uint64_t fraction = get<"wall_clock", "nanoseconds">(clock);
  const std::uint64_t then =
      seconds * 1'000'000'000 + fraction + static_cast<std::uint64_t>(nanoseconds);
  std::string bytes = read_file(bench / name);
  write_file(bench / name,
             bytes.replace(bytes.find(be(8, seconds) + be(4, fraction)), 12,
                           be(8, then / 1'000'000'000) + be(4, then % 1'000'000'000)));
}

/// Of two ranks, of which the second solves for 20 times 25 ms, and the first for a fifth of that.
void check_slow_rank_found(const workbench& bench, const std::string& field,
                           const std::string& line) {
  CHECK(bench.figures(".findings[0] | .kind, .thread, ." + field) == "rank rank 1 " + line);
  for (const char* part : {"solve (", "MPI_Allreduce at "})
    CHECK(contains(bench.figures(".findings[0].text"), part));
  CHECK(bench.figures(
            "(.load_balance * 10 | round), (.ranks[] | .rank, (.useful_ns / 1e8 | round))") ==
        "6 1 5 0 1");
  CHECK(
      bench.figures(".span_ns > 0.45e9, .work_ns < 0.8e9, any(.findings[]; .kind == \"serial\")") ==
      "true true false");
}

void check_told_to_merge(const workbench& bench, const std::string& log) {
  CHECK(contains(bench.figures(R"(.findings[] | select(.kind == "communication").remedy)", log),
                 "ts-merge"));
}

void check_communication_found(const workbench& bench) {
  CHECK(bench.figures(".findings[0].kind, .load_balance > 0.9, .communication_efficiency < 0.6") ==
        "communication true true");
  CHECK(contains(bench.figures(".caveats[]"), "whom MPI"));
}

/// In each of 20 rounds, it solves and then waits.
void add_rank(scripted_threads& script, std::uint32_t number, unsigned solving_ms,
              unsigned waiting_ms, tscope::eventlog::mpi_call call) {
  auto& rank = script.add(fmt::format("rank {}", number));
  rank.become_rank(number);
  for (int round = 0; round < 20; ++round) {
    rank.run("solve", solving_ms);
    rank.wait_in_mpi(waiting_ms, call, "job.c:1");
  }
}

/// Merges four ranks again, after rank 3's clock is set 5 s ahead. Gives the nanoseconds that the
/// run has become longer by.
double error_from_wrong_clock(const workbench& bench) {
  // The first rank returns before the last has arrived, whatever the machine's load.
  set_clock_forward(bench, "3", 5'000'000'000);
  const std::string said = bench.out("ts-merge -o again 0 1 2 3 2>&1");
  CHECK(contains(said, "by 20 messages, rank 3's clock was "));
  CHECK(contains(said, " s ahead of rank 0's"));
  return std::stod(bench.figures(".elapsed_ns", "again")) - std::stod(bench.figures(".elapsed_ns"));
}

} // namespace

TEST_SUITE_BEGIN("ts-record-mpi");

TEST_CASE("ranks meet and wait at their call, and have their samples") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    CHECK(record_job(bench, library, 2, mpi_job_for(library) + " uneven brief") == "60\n");
    CHECK(bench.valid("log").count(id_of("mpi_done")) == 44);
    CHECK(bench.figures(R"(.waits[] | select(.reason == "MPI_Allreduce") | .site, .wait.count)") ==
          line_with("mpi_job.c", "the sum's line") + " 40");
    CHECK(bench.figures("[.ranks[].rank] | sort[]") == "0 1");
    CHECK(contains(bench.out("ts-prof --folded log"), "solve"));
    CHECK(contains(bench.out("ts-merge -o twice 0 0 2>&1; ts-stat twice"),
                   "several have the same number"));
  });
}

TEST_CASE("a loop that asks for a message in vain spins at its call") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    CHECK(record_job(bench, library, 2, mpi_job_for(library) + " polling") == "10\n");
    CHECK(contains(bench.figures(R"(.waits[] | select(.reason == "spinning").site)"),
                   line_with("mpi_job.c", "// asks")));
  });
}

TEST_CASE("the slow rank is named with its function, and one rank alone is told to merge") {
  using tscope::eventlog::mpi_call_named;
  scripted_threads script;
  add_rank(script, 0, 5, 20, mpi_call_named("MPI_Allreduce"));
  check_told_to_merge(workbench(script.bytes()), "log");
  add_rank(script, 1, 25, 0, mpi_call_named("MPI_Allreduce"));
  check_slow_rank_found(workbench(script.bytes()), "site", "job.c:1");
}

TEST_CASE("ranks that all wait as long as they work are held back by communication") {
  scripted_threads script;
  for (const std::uint32_t rank : {0U, 1U})
    add_rank(script, rank, 20, 20, tscope::eventlog::mpi_call_named("MPI_Recv"));
  check_communication_found(workbench(script.bytes()));
}

TEST_CASE("a real job's slow rank is named, and so is its communication" * real_timing()) {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    record_job(bench, library, 2, mpi_job_for(library) + " uneven");
    check_slow_rank_found(bench, "location", line_with("mpi_job.c", "the sum's line"));
    check_told_to_merge(bench, "0");
    record_job(bench, library, 2, mpi_job_for(library) + " hybrid");
    CHECK(bench.figures(".ranks[0].rank") == "1");
    record_job(bench, library, 2, mpi_job_for(library) + " relay");
    CHECK(bench.figures(".findings[0].kind") == "late_sender");
    CHECK(contains(bench.figures(".findings[0].text"), "That runs solve"));
    record_job(bench, library, 2, mpi_job_for(library) + " bulk");
    CHECK(contains(bench.figures(".findings[0].text"), "Messages are slow to travel"));
  });
}

TEST_CASE("four ranks open in ThreadScope, with a wrong clock set right by the barriers") {
  const workbench bench;
  const mpi_library& library = mpi_libraries.front();
  if (skips_without_mpi(library)) return;
  record_job(bench, library, 4, mpi_job_for(library) + " uneven brief");
  CHECK(bench.valid("log").count(id_of("pid")) == 4);
  check_opens_in_threadscope(bench / "log");
  CHECK(contains(bench.out("ts-merge -o part 0 3; ts-stat part"), "lacks some of the job's ranks"));
  CHECK(error_from_wrong_clock(bench) < 2.5e9);
  bench.valid("again");
}

TEST_CASE("of four real ranks the slow one is named, and its clock is set closely" *
          real_timing()) {
  const workbench bench;
  const mpi_library& library = mpi_libraries.front();
  if (skips_without_mpi(library)) return;
  record_job(bench, library, 4, mpi_job_for(library) + " uneven");
  CHECK(bench.figures(".findings[] | select(.kind == \"rank\").thread") == "rank 3");
  CHECK(error_from_wrong_clock(bench) < 2e8);
}

TEST_CASE("ranks that have teams, or that only pass messages on") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    record_job(bench, library, 2, mpi_job_for(library) + " hybrid brief");
    bench.valid("log");
    CHECK(bench.figures(".sites[0].count, (.ranks | length)") == "40 2");
    record_job(bench, library, 2, mpi_job_for(library) + " relay brief");
    CHECK(bench.figures(R"([.waits[] | select(.reason == "MPI_Recv").wait.count] | add)") == "39");
  });
}

TEST_CASE("arguments and results pass through, also with ts-record outside the launcher") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    const std::string job = mpi_job_for(library) + " exchange";
    CHECK(record_job(bench, library, 2, job) == "121\n");
    CHECK(bench.lines("ts-dump --event context_stop 0 | grep -o 'MPI_[A-Za-z_]*'") ==
          strings{"MPI_Init_thread", "MPI_Sendrecv", "MPI_Send", "MPI_Barrier", "MPI_Barrier",
                  "MPI_Finalize"});
    const std::string launcher = library.launcher(2);
    const std::size_t command_at = launcher.find("mpirun");
    CHECK(bench.out(std::string(launcher).insert(command_at, "ts-record -o all -- ") + job) ==
          "121\n");
    CHECK(bench.out("ts-dump --event context_stop all | grep -c MPI_Sendrecv") == "2\n");
    bench.valid("all");
    CHECK(bench.figures(".ranks | length", "all") == "2");
    CHECK(contains(bench.out("ts-record -o script -- sh -c '" + launcher + job + "' 2>&1"),
                   "lacks MPI's waits"));
  });
}

TEST_CASE("a real random program's span is what a plain calculation gives") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    for (const std::string seed : {"a", "b"}) {
      CAPTURE(seed);
      const double plain =
          1000 * std::stod(record_job(bench, library, 3, mpi_job_for(library) + " random " + seed));
      CHECK(bench.figures("all(.ranks[]; .for_others_ns + .in_transfer_ns > 0.8 * .in_mpi_ns)") ==
            "true");
      // Before MPI_Init and after MPI_Finalize, each rank has a little work of its own.
      const double span = std::stod(bench.figures(".span_ns"));
      const double outside = std::stod(bench.figures(".work_ns - ([.ranks[].useful_ns] | add)"));
      CHECK(span >= 0.97 * plain);
      CHECK(span <= 1.1 * plain + outside);
    }
  });
}

TEST_CASE("a long message waits for its receiver, and a loop of tests for its sender") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    record_job(bench, library, 2, mpi_job_for(library) + " late-receiver");
    CHECK(bench.figures(
              R"(.waits[] | select(.reason == "MPI_Send") | .caused_by, .caused_share > 0.6)") ==
          "rank 1 true");
    record_job(bench, library, 2, mpi_job_for(library) + " polling");
    CHECK(bench.figures(R"([.waits[] | select(.reason == "spinning")][0].caused_by)") == "rank 1");
  });
}

TEST_CASE("ranks that share CPUs count them once") {
  const workbench bench;
  const mpi_library& library = mpi_libraries.back();
  if (skips_without_mpi(library)) return;
  record_job(bench, library, 3, mpi_job_for(library) + " uneven brief");
  CHECK(bench.figures(".cpus") == bench.figures(".cpus", "0"));
}

TEST_CASE("sessions and large counts are seen, and the rank is MPI's whatever the variables say") {
  const workbench bench;
  const mpi_library& library = mpi_libraries.back();
  if (skips_without_mpi(library)) return;
  write_file(bench / "session.c", R"(#include <mpi.h>
    int main(void) {
      MPI_Session session; MPI_Group group; MPI_Comm all; int own = 1, sum;
      MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
      MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
      MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &all);
      MPI_Allreduce_c(&own, &sum, 1, MPI_INT, MPI_SUM, all);
      MPI_Comm_free(&all); MPI_Group_free(&group);
      return MPI_Session_finalize(&session);
    })");
  bench.out("mpicc.mpich -g session.c -o session; OMPI_COMM_WORLD_RANK=0 " + library.launcher(2) +
            "ts-record -o part.%p ./session; ts-merge -o log part.*");
  CHECK(bench.figures("[.ranks[].rank] | sort[]") == "0 1");
  CHECK(bench.figures(R"(.waits[] | select(.reason == "MPI_Allreduce") | .site, .wait.count)") ==
        "session.c:7 2");
  CHECK(bench.out("ts-dump --event mpi_done log | grep -o 'message=[0-9]*' | uniq | wc -l") ==
        "1\n");
}

TEST_CASE("every function that a library exports is either wrapped, or known never to wait") {
  // By families. Pack and Reduce_local are work.
  const std::string local =
      "^MPI_(T_|Type_|Info_|Group_|Op_|Status_|Abi_|Aint_|Attr_|Keyval_|Err|Add_err|Remove_err|"
      "Pack|Unpack|Grequest_|Register_|Wti)"
      "|_([cf]|f08)2([cf]|f08)$|_(to|from)int$|errhandler|keyval|_attr$|_iflush|attach|^MPI_(Win_"
      "detach|Win_shared_query)"
      "|^MPI_(Comm|Win|Session)_(get_|set_name)|^MPI_Session_set_info|^MPI_Get_(address|count|"
      "elements|hw_|library|processor|version)"
      "|^MPI_File_get_(amode|atomicity|byte_offset|group|info|position$|type_extent|view)"
      "|^MPI_Comm_(compare|group|rank|size|remote_|test_inter)|^MPI_(Cart|Graph)(dims?)?_(coords|"
      "get|map|rank|shift|neighbors)"
      "|^MPI_(Dist_graph_neighbors|Dims_create|Topo_test|Abort|Address|Alloc_mem|Free_mem|"
      "Finalized|Initialized|Is_thread_main"
      "|Query_thread|Pcontrol|Reduce_local|Test_cancelled)";
  for_each_mpi([&](const workbench& bench, const mpi_library& library) {
    const auto exports_of = [](const std::string& file) {
      return "<(nm -D --defined-only " + file +
             " | awk '$3 ~ /^MPI_([A-Z][a-z]|T_[a-z])/ { print $3 }' | sort)";
    };
    const std::string its =
        "$(ldd " + mpi_job_for(library) + " | awk '/libmpi(ch)?[.]so/ { print $3 }')";
    CHECK(std::stoi(bench.out("wc -l < " + exports_of(its))) > 300);
    CHECK(bench.out("comm -23 " + exports_of(its) + " " +
                    exports_of(built("runtime/libtscope-mpi.so")) + " | { grep -Ev '" + local +
                    "' || :; }") == "");
  });
}

TEST_CASE("a module's weak references find only the functions that its MPI has, as mpi4py's do") {
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    write_file(bench / "module.c", R"(#include <stdio.h>
      __attribute__((weak)) int MPI_Send(), MPI_Send_c(), MPI_Buffer_flush();
      __attribute__((constructor)) void ask(void) { printf("%d %d %d\n", !!MPI_Send, !!MPI_Send_c, !!MPI_Buffer_flush); })");
    write_file(bench / "host.c",
               "#include <dlfcn.h>\nint main(void) { return !dlopen(\"./module.so\", RTLD_NOW); }");
    bench.out(fmt::format(
        "mpicc.{} -shared -fPIC -Wl,--no-as-needed module.c -o module.so; cc host.c -o host -ldl",
        library.suffix));
    CHECK(bench.out("./host").starts_with("1 "));
    CHECK(bench.out("PMI_RANK=0 ts-record -o log ./host") == bench.out("./host"));
  });
}

TEST_CASE("folded calls still count as time in MPI") {
  const workbench bench;
  const mpi_library& library = mpi_libraries.back();
  if (skips_without_mpi(library)) return;
  bench.out("TSCOPE_GRAIN=100ms " + library.launcher(2) + "ts-record -o %r -- " +
            mpi_job_for(library) + " relay; ts-merge -o all 0 1");
  // Each waits while the other uses 400 ms of CPU time.
  CHECK(bench.figures("all(.ranks[]; .in_mpi_ns > 1.5e8)", "all") == "true");
}

TEST_CASE("each of Fortran's bindings is seen, once") {
  if (skips_without("gfortran")) return;
  for_each_mpi([](const workbench& bench, const mpi_library& library) {
    for (const std::string binding : {"include 'mpif.h'", "use mpi", "use mpi_f08"}) {
      CAPTURE(binding);
      write_file(bench / "sum.f90", "program total\n" + binding + R"(
        integer :: own = 21, both, error
        call MPI_Init(error)
        call MPI_Allreduce(own, both, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
        call MPI_Finalize(error)
        print '(I0)', both
        end)");
      bench.out(fmt::format("mpif90.{} -g sum.f90 -o sum", library.suffix));
      CHECK(record_job(bench, library, 2, "./sum") == "42\n42\n");
      CHECK(
          bench.figures(R"(.waits[] | select(.reason == "MPI_Allreduce") | .site, .wait.count)") ==
          "sum.f90:5 2");
      CHECK(bench.valid("log").count(id_of("mpi_done")) == 6);
    }
  });
}

TEST_CASE(
    "a program that no launcher started has nothing of MPI, and the wrappers need no MPI library") {
  const workbench bench;
  CHECK(!contains(bench.out("ts-record -o log cat /proc/self/maps"), "mpi"));
  CHECK(contains(bench.out("PMI_RANK=0 ts-record -o log cat /proc/self/maps"), "libtscope-mpi"));
  CHECK(!contains(bench.out("readelf -d " + built("runtime/libtscope-mpi.so") + " | grep NEEDED"),
                  "mpi"));
}

TEST_SUITE_END();
