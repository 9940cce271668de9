#include "tests/support/checks.hpp"

#include <regex>

using namespace tscope::testing;

namespace {

strings pages() {
  strings found{source("README.md")};
  for (const auto& entry : std::filesystem::directory_iterator(source("docs")))
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  return found;
}

struct listing {
  std::string language;
  strings lines;
};

std::vector<listing> listings_in(const std::string& page) {
  std::vector<listing> found;
  bool is_inside = false;
  for (const std::string& line : lines_of(read_file(page))) {
    if (line.starts_with("```") && (is_inside = !is_inside))
      found.push_back({line.substr(3), {}});
    else if (is_inside)
      found.back().lines.push_back(line);
  }
  std::erase_if(found,
                [](const listing& each) { return each.language != "c" && each.language != "cpp"; });
  return found;
}

void check_program(const std::string& language, const std::string& text) {
  const scratch folder;
  write_file(folder / ("program." + language), text);
  const outcome result = folder.shell(
      fmt::format("{} -Wall -Werror -DPROFILE_PARALLEL program.{} $(pkg-config --cflags --libs "
                  "tscope tscope-eventlog) && ./a.out {}",
                  language == "c" ? "gcc -std=c99" : "g++ -std=c++20", language,
                  source("tests/data/format-1.eventlog")),
      {"PKG_CONFIG_PATH=" + built("meson-uninstalled"),
       "LD_LIBRARY_PATH=" + built("runtime") + ":" + built("eventlog")});
  INFO(result.err);
  REQUIRE(result.status == 0);
  if (contains(text, "log_reader"))
    CHECK(contains(result.out, "hello"));
  else
    check_sound(loaded_log(folder.logs().at(0)));
}

} // namespace

TEST_SUITE_BEGIN("docs");

TEST_CASE("each listing is a program that runs, or lines of an example") {
  const std::string example = read_file(source("examples/green_threads.c"));
  for (const std::string& page : pages()) {
    CAPTURE(page);
    for (const auto& [language, lines] : listings_in(page)) {
      std::string text;
      for (const std::string& line : lines) text += line + "\n";
      if (contains(text, "int main("))
        check_program(language, text);
      else
        for (const std::string& line : lines)
          CHECK_MESSAGE(
              contains(example, line.substr(std::min(line.find_first_not_of(' '), line.size()))),
              line);
    }
  }
}

TEST_CASE("links lead to files that exist") {
  const std::regex link(R"(\]\(([^:#) ]+\.\w+|LICENSE)[#)])");
  for (const std::string& page : pages()) {
    const std::string text = read_file(page);
    for (std::sregex_iterator each(text.begin(), text.end(), link), end; each != end; ++each)
      CHECK_MESSAGE(
          std::filesystem::exists(std::filesystem::path(page).parent_path() / each->str(1)), page,
          ": ", each->str(1));
  }
}

TEST_CASE("every macro is in the reference") {
  const std::string reference = read_file(source("docs/trace-api.md"));
  const strings macros =
      lines_of(scratch()
                   .shell(R"(sed -n 's/^#define \(TSCOPE_[A-Z_]*[A-Z]\)[( ].*/\1/p' )" +
                          source("include/tscope/trace.h"))
                   .out);
  CHECK(macros.size() > 50);
  for (const std::string& macro : macros)
    CHECK_MESSAGE(contains(reference, "`" + macro) + contains(reference, "= " + macro) != 0, macro);
}

TEST_SUITE_END();
