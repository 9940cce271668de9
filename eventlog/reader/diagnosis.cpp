#include "reader/diagnosis.hpp"

#include "text/utf8.hpp"

#include <algorithm>
#include <array>

namespace tscope::eventlog {
namespace {

using namespace std::string_view_literals;

constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\177ELF", "a program or library"},
    {"\3757zXZ", "an xz archive, which needs xz -d first"},
    {"BZh", "a bzip2 archive, which needs bzip2 -d first"},
    {"\x04\x22\x4d\x18", "an LZ4 archive, which needs lz4 -d first"},
    {"PK\3\4", "a zip archive"},
    {"\x89PNG", "a PNG picture"},
    {"\xff\xd8\xff", "a JPEG picture"},
    {"%PDF", "a PDF document"},
    {"PERFILE2", "a recording by perf"},
    {"\xff\xfeh\0d\0"sv, "a log that was converted to UTF-16, as by PowerShell's >"},
    {"Event Types:", "the text that ghc-events prints"},
    {"version https://git-lfs", "a Git LFS pointer"},
    {"{", "JSON"},
    {"[", "JSON"},
    {"<", "HTML or XML"},
    {"\0\0\0\0\0\0\0\0"sv, "a file of zeros, as after a crash of the machine"},
});

std::size_t count_of(std::string_view part, std::string_view bytes) {
  std::size_t count = 0;
  for (std::size_t at = bytes.find(part); at != std::string_view::npos;
       at = bytes.find(part, at + 1))
    ++count;
  return count;
}

} // namespace

std::string what_it_is_instead(std::string_view start) {
  if (start.empty()) return "it is empty, not an eventlog";
  const auto* known = std::ranges::find_if(
      signatures, [&](const auto& each) { return start.starts_with(each.first); });
  const bool is_text = std::ranges::none_of(
      start, [](char each) { return static_cast<unsigned char>(each) < '\t'; });
  const std::string_view other = is_text ? "text" : "binary data of another kind";
  return "this is " + std::string(known != signatures.end() ? known->second : other) +
         ", not an eventlog";
}

std::string conversion_suffered_by(std::string_view bytes) {
  const std::size_t line_ends = count_of("\n", bytes);
  if (line_ends != 0 && line_ends == count_of("\r\n", bytes))
    return "; its line ends seem to have been converted, as by a transfer in text mode";
  if (bytes.find(replacement_character) != std::string_view::npos &&
      bytes.find('\xff') == std::string_view::npos)
    return "; it seems to have been converted to UTF-8, as by a text editor";
  return {};
}

} // namespace tscope::eventlog
