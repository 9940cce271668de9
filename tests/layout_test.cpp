// What the build itself refuses.
#include "tests/support/checks.hpp"

using namespace tscope::testing;

TEST_SUITE_BEGIN("layout");

TEST_CASE("a row of the schema that lacks its traits does not compile") {
  const auto compiles = [](const std::string& row) {
    const scratch folder;
    write_file(folder / "row.cpp", "#include \"format/event_type.hpp\"\n"
                                   "using namespace tscope::eventlog;\n"
                                   "constexpr event_type added" +
                                       row + ";\n");
    return folder.run({"g++", "-std=c++20", "-fsyntax-only", "-I" + source("eventlog"), "row.cpp"})
               .status == 0;
  };
  CHECK(compiles(R"({2000, "added", role::point, {}})"));
  CHECK_FALSE(compiles(R"({2000, "added", {}})"));
  CHECK_FALSE(compiles(R"({2000, "added", {}, {}})"));
}

TEST_CASE("a folder may include only itself and the layers below it") {
  const auto complaint_about = [](const std::string& file, const std::string& header) {
    const scratch folder;
    std::filesystem::create_directories(std::filesystem::path(folder / file).parent_path());
    write_file(folder / file, "#include \"" + header + "\"\n");
    const outcome result =
        folder.run({source("packaging/check-layers"), ".", "stamp", "low:", "high:low"});
    CHECK((result.status == 0) == result.err.empty());
    return result.err;
  };
  CHECK(complaint_about("high/a.cpp", "low/b.hpp") == "");
  CHECK(complaint_about("high/a.cpp", "high/a.hpp") == "");
  CHECK(contains(complaint_about("low/b.hpp", "high/a.hpp"), "low may not include"));
  CHECK(contains(complaint_about("high/a.cpp", "a.hpp"), "high may not include"));
  CHECK(contains(complaint_about("new/a.cpp", "low/b.hpp"), "not among the layers"));
}

TEST_CASE("a test's script fails with any of its commands") {
  const scratch folder;
  CHECK(folder.shell("true; true").status == 0);
  for (const char* script : {"false; true", "false | true", "x=$(false; true)", "(false; true)"}) {
    CAPTURE(script);
    CHECK(folder.shell(script).status != 0);
  }
}

TEST_SUITE_END();
