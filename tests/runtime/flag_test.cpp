#include "tests/support/checks.hpp"

using namespace tscope::testing;

namespace {

strings installed_compilers() {
  strings all{"gcc -std=c99", "clang-19 -std=c99", "g++ -std=c++20 -x c++",
              "clang++-19 -std=c++20 -x c++"};
  std::erase_if(
      all, [](const std::string& each) { return skips_without(each.substr(0, each.find(' '))); });
  return all;
}

std::string compile(const std::string& compiler, const std::string& file, const std::string& rest) {
  return fmt::format("{} -Wall -Wextra -Wpedantic -Werror -I{} {} {}", compiler, source("include"),
                     file, rest);
}

std::string with_library() {
  return fmt::format("-L{0} -Wl,-rpath,{0} -ltscope", built("runtime"));
}

std::string every_macro() {
  return source("tests/programs/every_macro.c");
}

} // namespace

TEST_SUITE_BEGIN("flag");

TEST_CASE("without the flag, no argument is evaluated and no library is needed") {
  for (const std::string& compiler : installed_compilers()) {
    CAPTURE(compiler);
    const scratch folder;
    const outcome result = folder.shell(compile(compiler, every_macro(), "-O0 && ./a.out"));
    CHECK(result.err == "");
    CHECK(result.status == 0);
    CHECK(folder.logs().empty());
  }
}

TEST_CASE("without the flag, the code is that of the program without the macros") {
  for (const std::string& compiler : installed_compilers()) {
    CAPTURE(compiler);
    const auto code = [&](const std::string& flags) {
      return scratch()
          .shell(compile(compiler, every_macro(), flags + " -O1 -c -o a.o && objdump -dr a.o"))
          .out;
    };
    CHECK(contains(code("-DPROFILE_PARALLEL"), "tscope_message"));
    CHECK(code("") == code("-DWITHOUT_MACROS"));
  }
}

TEST_CASE("with the flag, each argument is evaluated once") {
  for (const std::string& compiler : installed_compilers()) {
    CAPTURE(compiler);
    const scratch folder;
    const outcome result = folder.shell(
        compile(compiler, every_macro(), "-DPROFILE_PARALLEL " + with_library() + " && ./a.out"));
    CHECK(result.err == "");
    CHECK(result.status == 14);
    check_valid(loaded_log(folder.logs().at(0)));
  }
}

TEST_CASE("a scope's name must be a literal, with the flag or without") {
  const scratch folder;
  write_file(folder / "scope.cpp", "#include <tscope/trace.h>\nvoid f([[maybe_unused]] const char* "
                                   "name) { TSCOPE_SCOPE(NAME); }\n");
  for (const std::string flag : {"", "-DPROFILE_PARALLEL"}) {
    CHECK(folder
              .shell(
                  compile("g++ -std=c++20", "scope.cpp", flag + " -fsyntax-only '-DNAME=\"fine\"'"))
              .status == 0);
    CHECK(folder.shell(compile("g++ -std=c++20", "scope.cpp", flag + " -fsyntax-only -DNAME=name"))
              .status == 1);
  }
}

TEST_CASE("the scheduler without the flag writes no log") {
  if (skips_without("clang++-19")) return;
  const scratch folder;
  const outcome result = folder.shell(compile(
      "clang++-19 -std=c++20", source("examples/pipeline.cpp"), with_library() + " && ./a.out 2"));
  CHECK(result.err == "");
  CHECK(contains(result.out, "primes below 400000"));
  CHECK(folder.logs().empty());
}

TEST_SUITE_END();
