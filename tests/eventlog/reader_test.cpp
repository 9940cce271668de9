#include "reader/time_order.hpp"
#include "tests/support/tool_checks.hpp"

#include <tscope/eventlog.hpp>

#include <random>

using namespace tscope::eventlog;
using namespace tscope::testing;

namespace {

struct reading {
  std::vector<std::uint64_t> offsets;
  strings payloads;
  std::vector<fault> faults;
};

reading read_in_file_order(std::string_view bytes) {
  memory_source source(bytes);
  scanner log(source);
  reading result;
  for (event each; log.next(each);) {
    result.offsets.push_back(each.offset);
    result.payloads.emplace_back(each.payload());
  }
  result.faults.assign(log.faults().begin(), log.faults().end());
  return result;
}

/// Three blocks of three messages, "0" to "8".
std::string three_blocks() {
  log_builder log;
  for (std::uint64_t number = 0; number < 9; ++number)
    (number % 3 == 0 ? log.on(static_cast<std::uint16_t>(number / 3)) : log)
        .add_text(100 + number, 19, std::to_string(number));
  return log.bytes();
}

std::string our_first_format() {
  return read_file(source("tests/data/format-1.eventlog"));
}

} // namespace

TEST_SUITE_BEGIN("reader");

TEST_CASE("time order is a stable sort, however disordered the log and small the memory") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    log_builder log;
    std::vector<std::pair<std::uint64_t, std::string>> expected;
    for (std::uint64_t index = 0; index < 1500; ++index) {
      if (random() % 40 == 0) log.on(static_cast<std::uint16_t>(random() % 5));
      const std::uint64_t time = std::array{1 + random() % 300, 50 + index / 3 - random() % 5,
                                            random() % 97 == 0 ? 1 : 2 + index}
                                     .at(seed % 3);
      expected.emplace_back(time, std::to_string(index) + std::string(random() % 30, '.'));
      log.add_text(time, 19, expected.back().second);
    }
    std::ranges::stable_sort(expected, {}, [](const auto& each) { return each.first; });

    const std::string bytes = log.bytes();
    memory_source source(bytes);
    scanner scanned(source);
    time_order events(scanned, {.segment_events = 1 + random() % 200, .memory = random() % 20'000},
                      [](const event&) {});
    for (int pass = 0; pass < 2; ++pass, events.rewind()) {
      decltype(expected) found;
      while (const event* each = events.next()) found.emplace_back(each->time, each->payload());
      REQUIRE((found == expected));
    }
  }
}

TEST_CASE("every prefix gives its whole events, and the offset of the cut") {
  const std::string whole = three_blocks();
  const reading all = read_in_file_order(whole);
  const std::size_t header_size = whole.find("datb") + 4;
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CAPTURE(size);
    if (size < header_size) {
      CHECK_THROWS_WITH_AS(
          read_in_file_order(whole.substr(0, size)),
          fmt::format("the log is cut at byte {}, inside its header", size).c_str(), header_error);
      continue;
    }
    const reading part = read_in_file_order(whole.substr(0, size));
    CHECK(part.payloads ==
          numbers_below(static_cast<std::size_t>(std::ranges::count_if(
              all.offsets, [&](std::uint64_t offset) { return offset + 13 <= size; }))));
    REQUIRE(part.faults.size() == 1);
    CHECK((part.faults[0].is_cut && part.faults[0].offset <= size &&
           part.faults[0].offset + 24 > size));
  }
}

TEST_CASE("after damage, reading goes on at the next intact block") {
  const std::string whole = three_blocks();
  const std::size_t fifth = read_in_file_order(whole).offsets[4];
  for (const auto& [at, bytes, cause] :
       {std::tuple<std::size_t, std::string, std::string>{0, "\x12\x34",
                                                          "event type 4660 is not in the header"},
        {10, "\xff\xf0", "an event is longer than its block"},
        {0, "\xff\xff", "event type 65535 is not in the header"}}) {
    CAPTURE(cause);
    const reading result =
        read_in_file_order(std::string(whole).replace(fifth + at, bytes.size(), bytes));
    CHECK(result.payloads == strings{"0", "1", "2", "3", "6", "7", "8"});
    REQUIRE(result.faults.size() == 1);
    CHECK(result.faults[0].message ==
          fmt::format("the log is damaged at byte {}: {}; reading went on at byte {}", fifth, cause,
                      fifth + 26));
  }
}

TEST_CASE("zeros are not taken for contexts") {
  std::string bytes =
      log_builder().on(0).add(5, 0, be(4, 1)).add(6, 0, be(4, 2)).add(7, 0, be(4, 3)).bytes();
  const reading result = read_in_file_order(bytes.replace(bytes.size() - 30, 28, 28, '\0'));
  CHECK(result.payloads.size() == 1);
  CHECK(contains(result.faults.at(0).message, "all zero"));
}

TEST_CASE("a log of format 1 opens whole") {
  const workbench bench(our_first_format());
  CHECK(bench.out("ts-dump log") == read_file(source("tests/data/format-1.txt")));
  bench.valid("log");
}

TEST_CASE("so do logs from ts-record, with tasks, samples and a counter, or accounts and folding") {
  for (const std::string name : {"format-1-recorded", "format-2", "format-3"}) {
    const workbench bench(read_file(source("tests/data/" + name + ".eventlog")));
    CHECK(bench.out("ts-dump log") == read_file(source("tests/data/" + name + ".txt")));
    bench.valid("log");
  }
}

TEST_CASE("the public reader gives events, fields and faults in either order") {
  using tscope::log_reader;
  log_builder log;
  log.on(2)
      .add(9, 2, stop(7, 5))
      .add_text(10, 167, be(4, 2) + be(8, 1) + be(1, 2) + be(4, 30) + be(4, 40))
      .on(0xffff)
      .add_text(4, 19, "early")
      .add(11, 777, "x");
  const workbench bench(log.bytes().substr(0, log.bytes().size() - 1));
  bench.out("gzip -k log");

  log_reader reader(bench / "log.gz");
  const auto message = reader.next().value();
  CHECK((message.time_ns == 4 && !message.engine && message.name == "message"));
  CHECK(std::get<std::string_view>(reader.fields(message).at(0).value) == "early");
  const auto stopped = reader.next().value();
  CHECK((stopped.engine == 2 && reader.fields(stopped).at(1).name == "status" &&
         std::get<std::uint64_t>(reader.fields(stopped).at(1).value) == 5));
  CHECK(std::get<3>(reader.fields(reader.next().value()).at(2).value) ==
        std::vector<std::uint32_t>{30, 40});
  const auto unknown = reader.next().value();
  CHECK((unknown.id == 777 && unknown.name.empty() && unknown.payload == "x" &&
         reader.fields(unknown).empty()));
  CHECK(!reader.next());
  CHECK(reader.faults().at(0).offset == log.bytes().size() - 2);

  CHECK(log_reader(bench / "log", log_reader::order::file).next().value().time_ns == 9);
  CHECK_THROWS_WITH(log_reader("/dev/null"), "/dev/null: it is empty, not an eventlog");
}

TEST_SUITE_END();
