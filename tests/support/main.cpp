#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <iostream>

namespace {

/// Ends the run with the counts that `./dev test` adds up. doctest's own count of skipped tests
/// includes every other suite's.
class counter final : public doctest::IReporter {
public:
  explicit counter(const doctest::ContextOptions& /*options*/) {}

  void test_case_skipped(const doctest::TestCaseData& test) override {
    const char* suite = std::getenv("TEST_SUITE");
    if (!test.m_skip || (suite != nullptr && std::string_view(suite) != test.m_test_suite)) return;
    std::cout << "skipped: " << test.m_name << '\n';
    ++skipped_;
  }

  void test_run_end(const doctest::TestRunStats& totals) override {
    std::cout << "tscope-tests: " << totals.numTestCasesPassingFilters - totals.numTestCasesFailed
              << " passed " << totals.numTestCasesFailed << " failed " << skipped_ << " skipped\n";
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}

private:
  unsigned skipped_ = 0;
};

} // namespace

DOCTEST_REGISTER_LISTENER("counter", 1, counter);
