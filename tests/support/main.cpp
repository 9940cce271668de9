#define DOCTEST_CONFIG_IMPLEMENT
#include "tests/support/skipping.hpp"

#include <iostream>
#include <set>

namespace {

std::set<std::string> reasons_to_skip;
unsigned failed = 0;

/// Ends the run with the counts that ./dev adds up. doctest has no test that skips as it runs.
class counter final : public doctest::IReporter {
public:
  explicit counter(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    name_ = test.m_name;
    reasons_to_skip.clear();
  }

  void test_case_end(const doctest::CurrentTestCaseStats& test) override {
    if (!test.testCaseSuccess) {
      ++failed;
    } else if (!reasons_to_skip.empty()) {
      for (const std::string& reason : reasons_to_skip)
        std::cout << "skipped: " << reason << ": " << name_ << '\n';
      ++skipped_;
    } else if (test.numAssertsCurrentTest == 0) {
      std::cout << "ERROR: it asserts nothing, and does not say that it skips: " << name_ << '\n';
      ++failed;
    } else {
      ++passed_;
    }
  }

  void test_run_end(const doctest::TestRunStats& /*totals*/) override {
    if (passed_ + failed + skipped_ == 0) {
      std::cout << "ERROR: no test was chosen\n";
      ++failed;
    }
    std::cout << "tscope-tests: " << passed_ << " passed " << failed << " failed " << skipped_
              << " skipped\n";
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}

private:
  std::string name_;
  unsigned passed_ = 0;
  unsigned skipped_ = 0;
};

} // namespace

DOCTEST_REGISTER_LISTENER("counter", 1, counter);

bool tscope::testing::skips(bool is_so, const std::string& reason) {
  if (is_so) reasons_to_skip.insert(reason);
  return is_so;
}

int main(int argc, char** argv) {
  return doctest::Context(argc, argv).run() != 0 || failed != 0 ? 1 : 0;
}
