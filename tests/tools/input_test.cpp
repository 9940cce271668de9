// What all the commands do alike.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

const std::array commands{"ts-stat --json", "ts-dump", "ts-check", "ts-cut -o out",
                          "ts-merge -o out"};

std::string our_log() {
  return read_file(source("tests/data/format-1.eventlog"));
}

} // namespace

TEST_SUITE_BEGIN("tool-input");

TEST_CASE("files and standard input, plain or packed, give the same result") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log scenarios fib 15; gzip -k log; zstd -q log; head -c 5000 log | gzip "
            "> two.gz; tail -c +5001 log | gzip >> two.gz");
  for (const std::string command : commands) {
    const std::string result = " | sed 's/^[^:]*: valid//' | cksum; touch out; cksum out; rm out";
    const std::string expected = bench.out(command + " log" + result);
    for (const std::string& script :
         {command + " - < log", "cat log | " + command + " -", command + " log.gz",
          command + " two.gz", command + " log.zst", "cat log.zst | " + command + " -"}) {
      CAPTURE(script);
      CHECK(bench.out(script + result) == expected);
    }
  }
}

TEST_CASE("long windows, skippable frames and padding are read as zstd and gzip read them") {
  const workbench bench(our_log());
  bench.out("zstd -q --long=31 <log >long\n"
            "{ printf '\\x5e\\x2a\\x4d\\x18\\2\\0\\0\\0ab'; zstd <log; } >skipped\n"
            "gzip <log >padded.gz; zstd <log >padded.zst; truncate -s +100K padded.*");
  for (const std::string name : {"long", "skipped", "padded.gz", "padded.zst"})
    CHECK_MESSAGE(bench.out("ts-dump " + name) == bench.out("ts-dump log"), name);
}

TEST_CASE("input that unpacks beyond all reason is refused, with the way to allow it" *
          large_log()) {
  const workbench bench(our_log());
  bench.out("{ cat log; head -c 70M /dev/zero; } | zstd >bomb");
  const outcome refused = bench.sh("ts-check bomb");
  CHECK(refused.status == 1);
  check_one_warning(refused, {"bomb: ", "500 times", "TSCOPE_MAX_SPOOL"});
  CHECK(bench.sh("TSCOPE_MAX_SPOOL=80M ts-check bomb").status == 3);
  check_one_warning(bench.sh("gzip <log | TSCOPE_MAX_SPOOL=1K ts-check -"),
                    {"larger than TSCOPE_MAX_SPOOL"});
  check_one_warning(bench.sh("TSCOPE_MAX_SPOOL=much ts-check bomb"), {"must be a size"});
}

TEST_CASE("what is no log gets a message that says what it is, and status 1") {
  const workbench bench;
  bench.out("mkdir folder; echo hello > text; echo '{}' | gzip > json; cp /bin/true program; "
            "printf '\\xfd7zXZ' > xz");
  for (const std::string command : commands) {
    for (const auto& [name, what] : std::map<std::string, std::string>{{"log", "empty"},
                                                                       {"folder", "a folder"},
                                                                       {"text", "is text"},
                                                                       {"json", "is JSON"},
                                                                       {"program", "a program"},
                                                                       {"xz", "xz -d"},
                                                                       {"absent", "No such file"},
                                                                       {"/dev/zero", "zeros"}}) {
      CAPTURE(command);
      const outcome result = bench.sh(command + " " + name);
      CHECK(result.status == 1);
      check_one_warning(result, {name + ": ", what});
    }
  }
  CHECK(!std::filesystem::exists(bench / "out"));
}

TEST_CASE("a cut or damaged log gives the offset, the likely cause and status 3") {
  const workbench bench(our_log());
  bench.out("head -c -100 log > cut; sed 's/$/\\r/' log > windows; gzip < log | head -c -30 > "
            "packed; zstd < log | head -c -3 > frame; cat log log > twice");
  for (const std::string command : commands) {
    for (const auto& [name, cause] :
         std::map<std::string, std::string>{{"cut", "cut at byte"},
                                            {"windows", "line ends"},
                                            {"packed", "compressed data ends early"},
                                            {"frame", "compressed data ends early"},
                                            {"twice", "another log follows"}}) {
      CAPTURE(command);
      const outcome result = bench.sh(command + " " + name);
      CHECK(result.status == 3);
      check_one_warning(result, {name + ": ", "byte ", cause});
    }
  }
}

TEST_CASE("a length field makes nothing allocate") {
  std::string huge_header = our_log();
  std::string huge_block = our_log();
  const workbench bench(huge_header.replace(16, 4, "\x7f\xff\xff\xff"));
  write_file(bench / "block",
             huge_block.replace(huge_block.find("datb") + 14, 4, "\xff\xff\xff\xf0"));
  for (const std::string command : commands) {
    CHECK(
        contains(bench.sh("ulimit -v 100000; " + command + " log").err, "a length is impossible"));
    CHECK(bench.sh("ulimit -v 100000; " + command + " block").err == "");
  }
}

TEST_CASE("an output appears whole or not at all, and is never an input") {
  const workbench bench(our_log());
  for (const std::string command :
       {"ts-dump", "ts-cut", "ts-merge", "ts-report", "ts-stat --json"}) {
    CAPTURE(command);
    bench.out("rm -f link; ln -s log link; echo earlier > out");
    for (const std::string arguments : {" -o log log", " -o link ./log", " -o log - < log"})
      CHECK(bench.sh(command + arguments).status == 2);
    const outcome too_large = bench.sh("ulimit -f 1; " + command + " -o out log");
    CHECK(too_large.status == 1);
    check_one_warning(too_large, {"out", "File too large"});
    check_one_warning(bench.sh(command + " -o missing/out log"), {"missing/out", "No such file"});
    CHECK(bench.out("cat out; ls -A") == "earlier\nlink\nlog\nout\n");
    CHECK(read_file(bench / "log") == our_log());
  }
}

TEST_CASE("an interrupted command leaves no part of its output, and a new file obeys the umask") {
  const workbench bench(our_log());
  for (const std::string signal : {"TERM", "HUP"})
    CHECK(
        bench.out("mkfifo in; ts-dump -o out in & until ls | grep -q partial; do sleep 0.01; done;"
                  "kill -" +
                  signal + " $!; wait $! || kill -l $?; rm in; ls -A") == signal + "\nlog\n");
  CHECK(bench.out("umask 027; ts-dump -o out log; stat -c %a out") == "640\n");
}

TEST_CASE("each command has help with examples, a version, and its options in its man page and the "
          "manual") {
  const workbench bench;
  const std::string manual = bench.out("cat " + source("docs") + "/*.md");
  for (const std::string name : {"ts-dump", "ts-check", "ts-cut", "ts-merge", "ts-record",
                                 "ts-stat", "ts-prof", "ts-report", "ts-view", "ts-sql"}) {
    CAPTURE(name);
    CHECK(bench.out(name + " --version").starts_with(name + " (tscope) "));
    CHECK(contains(bench.out(name + " --help"), "Examples:\n  $ " + name));
    CHECK(bench.sh(name).status == 2);
    const std::string page = bench.out("tr -d '\\\\' < " + built("packaging/" + name + ".1"));
    CHECK(contains(page, ".SH DESCRIPTION\n"));
    CHECK(contains(page.substr(page.find(".SH EXAMPLES\n")), "$ " + name));
    for (const std::string& option : bench.lines(name + " --help | grep -o -- '--[a-z][a-z-]*'")) {
      CHECK_MESSAGE(contains(page, option), option);
      CHECK_MESSAGE(contains(manual, option), option);
    }
  }
}

TEST_CASE("memory stays bounded when a nearly silent engine spans the whole log" * large_log()) {
  const workbench bench;
  {
    log_builder log;
    for (std::uint64_t time = 1000; time < 3'000'000; ++time) {
      if (time % 4000 == 0) log.on(1).add(time / 4000, 35).on(0);
      log.add(time, 35);
    }
    write_file(bench / "log", log.bytes());
  }
  // All 3 million events at once would take 96 MB.
  for (const std::string command : commands)
    CHECK(bench.sh("ulimit -d 64000; " + command + " log > /dev/null").status == 0);
}

TEST_SUITE_END();
