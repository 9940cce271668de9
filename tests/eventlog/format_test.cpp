#include "format/encoder.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/log_builder.hpp"
#include "text/utf8.hpp"

#include <random>
#include <set>

using namespace tscope::eventlog;
using namespace tscope::testing;
using namespace std::literals;

namespace {

template <literal Name, class... Values> std::string encoded(const Values&... values) {
  std::array<char, 200> bytes{};
  return {bytes.data(), encode<Name>(bytes.data(), 0x0102030405060708, values...)};
}

std::string mended(std::string_view raw, std::size_t limit) {
  const mended_text text(raw, limit);
  std::string stored(text.size(), '?');
  CHECK(store_text(stored.data(), text) == stored.data() + stored.size());
  return stored;
}

} // namespace

TEST_SUITE_BEGIN("format");

TEST_CASE("events are big-endian and packed") {
  const std::string time = be(8, 0x0102030405060708);
  CHECK(encoded<"gc_begin">() == be(2, 9) + time);
  CHECK(encoded<"context_stop">(0xa0b0c0d, stop_status::finished, 7) ==
        be(2, 2) + time + be(4, 0xa0b0c0d) + be(2, 5) + be(4, 7));
  CHECK(encoded<"context_label">(3, "ab"sv) == be(2, 44) + time + be(2, 6) + be(4, 3) + "ab");
  CHECK(encoded<"string">("ab"sv, 9) == be(2, 42) + time + be(2, 6) + "ab" + be(4, 9));
  CHECK(encoded<"setting">("a"sv, "b"sv) == be(2, 1003) + time + be(2, 3) + "a\0b"s);
  CHECK(encoded<"cpu_offset">(1, -2, 3) ==
        be(2, 1002) + time + be(4, 1) + be(8, ~std::uint64_t{1}) + be(8, 3));
}

TEST_CASE("the header declares each event with its size") {
  const std::array declarations{declaration_of(type_of<"context_stop">),
                                declaration_of(type_of<"message">)};
  std::string bytes(header_size(declarations), '?');
  encode_header(bytes.data(), declarations);
  CHECK(bytes == log_builder()
                     .declare(2, 10, "context_stop")
                     .declare(19, log_builder::variable, "message")
                     .header());
}

TEST_CASE("ids and names are unique, and the id that stops readers is free") {
  std::set<std::uint16_t> ids{load<2>(reader_stop.data())};
  std::set<std::string_view> names;
  for (const event_type& type : schema::written) {
    CHECK(ids.insert(type.id()).second);
    CHECK(names.insert(type.name()).second);
  }
}

TEST_CASE("UTF-8 is judged as Unicode defines it") {
  for (const std::string_view good : {"\x7f", "\xc2\x80", "\xe0\xa0\x80", "\xed\x9f\xbf",
                                      "\xee\x80\x80", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"})
    CHECK(is_utf8(good));
  for (const std::string_view bad :
       {"\x80", "\xc1\xbf", "\xc2", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf0\x8f\xbf\xbf",
        "\xf4\x90\x80\x80", "\xf5\x80\x80\x80", "\xe2\x28\xa1"})
    CHECK(!is_utf8(bad));
}

TEST_CASE("text is cut between characters") {
  CHECK(mended("a\xe2\x82\xac!", 3) == "a");
  CHECK(mended("a\xe2\x82\xac!", 4) == "a\xe2\x82\xac");
  CHECK(mended("a\xff", 3) == "a");
}

TEST_CASE("any bytes mend to UTF-8 within the limit, and mending twice changes nothing") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string raw(random() % 30, '\0');
    for (char& each : raw) each = "ab\x80\xa9\xbf\xc3\xe2\xed\xf0\xff"[random() % 10];
    const std::size_t limit = random() % 60;
    const std::string once = mended(raw, limit);
    REQUIRE((is_utf8(once) && once.size() <= limit));
    REQUIRE(mended(once, limit) == once);
  }
}

TEST_SUITE_END();
