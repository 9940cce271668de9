// Values as people type them.
#include "tests/support/tool_checks.hpp"
#include "text/typed_values.hpp"
#include "text/units.hpp"

#include <random>

using namespace tscope::testing;
using tscope::eventlog::parse_size;
using tscope::eventlog::parse_time;

TEST_SUITE_BEGIN("values");

TEST_CASE("a time has the meaning that its writer intends, or none") {
  for (const char* text : {"1.5h", "90m", "90min", "1h30m", "1h29min59s1000ms", "5400s", "1 h 30 m",
                           " 90 Minutes\r\n", "5400000MS", "5400\u00a0s", "5400000000 \u00b5s"})
    CHECK_MESSAGE(parse_time(text).value_or(0) == 5'400'000'000'000U, text);
  for (const char* text : {"0", " 0 ", "0.0", "0 s"}) CHECK_MESSAGE(parse_time(text) == 0U, text);
  for (const char* text :
       {"", "h", "1", "1h30", "1hm", "1s.", "2000000h2000000h", "1,5s", "1 500ms", "1s 2s",
        "1ms 1s", "1 m s", "1.2.3s", ". s", "1e3s", "0.5", "1s,"})
    CHECK_MESSAGE(!parse_time(text), text);
}

TEST_CASE("so has a size") {
  for (const char* text : {"20M", "20Mi", "20MiB", "20mb", "20480Ki", "20 M", " 20 MIB\r",
                           "20971520", "20971520 bytes", "0.01953125 G"})
    CHECK_MESSAGE(parse_size(text).value_or(0) == 20U << 20U, text);
  for (const char* text : {"", "20i", "20Mii", "Mi", "2 0M", "1,5M", "1.500", "20 M B", "20MS",
                           "-1", "9999999T", "99999999999999999999"})
    CHECK_MESSAGE(!parse_size(text), text);
}

TEST_CASE("every time that we print can be typed back") {
  std::mt19937_64 random(1);
  for (unsigned round = 0; round < 2000; ++round) {
    const std::uint64_t time = random() >> (14 + round % 50);
    const std::string printed = tscope::eventlog::describe_time(time);
    CAPTURE(printed);
    const std::uint64_t typed = parse_time(printed).value();
    CHECK(std::max(typed, time) - std::min(typed, time) <= time / 100'000);
  }
}

TEST_CASE("an option gives the same result however its value is typed") {
  const workbench bench(read_file(source("tests/data/format-2.eventlog")));
  for (const auto& [clean, typed] : std::vector<std::pair<std::string, std::string>>{
           {"ts-stat --cores 2,4", "ts-stat --cores '2 4'"},
           {"ts-stat --cores 2,4", "ts-stat --cores 2 --cores 4"},
           {"ts-stat --what-if serial=2", "ts-stat --what-if SERIAL=2"},
           {"ts-stat --cores 2,3,4,8", "ts-stat --cores ' 2 \u2013 4; 8, '"},
           {"ts-stat --what-if serial=4", "ts-stat --what-if ' serial = 4 x'"},
           {"ts-dump --from 20us --to -1us", "ts-dump --from '0.02 MS' --to '- 1 \u00b5s'"},
           {"ts-dump --engine 0,1", "ts-dump --engine '0 1'"},
           {"ts-dump --format json", "ts-dump --format JSON"},
           {"ts-dump --event 'message,context_*'", "ts-dump --event 'Message CONTEXT_*'"},
           {"ts-cut -o - --fit 20M", "ts-cut -o - --fit '20 M'"}})
    CHECK_MESSAGE(bench.out(clean + " log") == bench.out(typed + " log"), typed);
  CHECK(bench.figures(".speedup[].cores", "--cores '2 4' log") == "2 4");
}

TEST_CASE("a value that could mean two things gets a message that names it") {
  const workbench bench(read_file(source("tests/data/format-2.eventlog")));
  for (const auto& [option, value] :
       std::vector<std::pair<std::string, std::string>>{{"ts-stat --cores", "1,024"},
                                                        {"ts-stat --cores", "2.4"},
                                                        {"ts-stat --cores", "2x4"},
                                                        {"ts-stat --cores", ","},
                                                        {"ts-stat --what-if", "serial=1,5"},
                                                        {"ts-dump --engine", "2-"},
                                                        {"ts-dump --event", ","},
                                                        {"ts-dump --from", "1,5s"},
                                                        {"ts-prof --thresh", "2 5"},
                                                        {"ts-view --port", "80 80"},
                                                        {"ts-record --pid", "9999998,9999999"},
                                                        {"ts-record --duration", "10"}}) {
    const outcome result = bench.sh(option + " '" + value + "' log");
    CHECK_MESSAGE(result.status == 2, option);
    check_one_warning(result, {option.substr(option.find("--")) + " " + value + ": "});
  }
}

TEST_SUITE_END();
