// For the libraries that ts-record brings into a program. The standard library's inline checks call
// these, which would otherwise link in all of its exception handling. No check of ours can fail.
#include <bits/functexcept.h>

#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-std-namespace-modification)
namespace std {

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
[[gnu::weak]] void __throw_out_of_range_fmt(const char* /*format*/, ...) {
  abort();
}

[[gnu::weak]] void __throw_system_error(int /*error*/) {
  abort();
}

// Where a build has _GLIBCXX_ASSERTIONS, as Fedora's do. Otherwise GCC 12 does not declare it.
// NOLINTNEXTLINE(readability-redundant-declaration, readability-identifier-naming)
void __glibcxx_assert_fail(const char*, int, const char*, const char*) noexcept;
[[gnu::weak]] void __glibcxx_assert_fail(const char* /*file*/, int /*line*/,
                                         const char* /*function*/,
                                         const char* /*condition*/) noexcept {
  abort();
}

} // namespace std
// NOLINTEND(bugprone-reserved-identifier, bugprone-std-namespace-modification)
