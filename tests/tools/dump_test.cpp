#include "checks.hpp"
#include "log_builder.hpp"

using namespace tscope::testing;

namespace {

outcome dump(const log_builder& log, strings options = {}) {
  const scratch folder;
  write_file(folder / "log", log.bytes());
  options.insert(options.begin(), {built("tools/ts-dump"), "log"});
  return folder.run(options);
}

} // namespace

TEST_SUITE_BEGIN("ts-dump");

TEST_CASE("events come in time order, aligned, with names resolved") {
  log_builder log;
  log.add_text(0, 42, "solve.m:12" + be(4, 7));
  log.on(1).add(2'000'000'001, 1, be(4, 5)).add(12'000'000'000, 9);
  log.on(0).add(1500, 100, be(8, 0xab) + be(4, 7)).add(3'000'000'000, 104, be(8, 1) + be(4, 8));
  const outcome result = dump(log);
  CHECK(result.status == 0);
  CHECK(lines_of(result.out) ==
        lines_of(R"(   0.000000000   -  string             text="solve.m:12" id=7
   0.000001500   0  conjunction_begin  conjunction=0xab site="solve.m:12"
   2.000000001   1  context_run        context=5
   3.000000000   0  future_create      future=0x1 site=?
  12.000000000   1  gc_begin
)"));
}

TEST_CASE("an event is one line, whatever bytes it holds") {
  const outcome result =
      dump(log_builder()
               .on(0)
               .add_text(1, 19, "a\nb\x1b[0m\"\\\xff\xc2\x9b\xe2\x80\xae caf\xc3\xa9")
               .declare(77, 2, "odd\n")
               .add(2, 77, "\r!"));
  CHECK(
      lines_of(result.out) ==
      lines_of(R"(   0.000000001   0  message            text="a\nb\x1b[0m\"\\\xff\u009b\u202e café"
   0.000000002   0  unknown            id=77 description="odd\n" payload="\r!"
)"));
}

TEST_CASE("a missing file and a wrong option give a message and their own statuses") {
  const outcome missing = scratch().run({built("tools/ts-dump"), "absent"});
  CHECK(missing.status == 1);
  check_one_warning(missing, {"absent: No such file or directory"});
  const outcome wrong = dump(log_builder(), {"--colour"});
  CHECK(wrong.status == 2);
  check_one_warning(wrong, {"--colour", "--help"});
}

TEST_SUITE_END();
