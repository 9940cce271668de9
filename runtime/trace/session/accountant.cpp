#include "trace/session/accountant.hpp"

#include "support/pages.hpp"
#include "support/service_thread.hpp"
#include "trace/output/account_log.hpp"

#include <linux/close_range.h>

namespace tscope::trace {

struct accountant {
  enum task : std::uint8_t { none, read, stop };

  /// Its user sets it, and it clears it when that is done. All seq_cst.
  futex_word wanted{none};
  std::optional<std::uint64_t> end;
  pthread_t thread{};
};

namespace {

constinit account_log own_accounts;
[[gnu::tls_model("initial-exec")]] constinit thread_local accountant* own_accountant = nullptr;

void* run_accountant(void* argument) {
  accountant& self = *static_cast<accountant*>(argument);
  pthread_setname_np(pthread_self(), accountant_name);
  syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE);
  for (;;) {
    while (self.wanted == accountant::none) futex_wait(self.wanted, accountant::none);
    if (self.wanted == accountant::stop) return nullptr;
    own_accounts.read(self.end);
    self.wanted = accountant::none;
    futex_wake_all(&self.wanted);
  }
}

struct own_kernel_source final : kernel_source {
  void read_accounts(std::optional<std::uint64_t> end) override {
    if (!end && !own_accounts.is_due(tracer.now())) return;
    accountant* const helper = own_accountant;
    if (helper == nullptr) {
      own_accounts.read(end);
      return;
    }
    helper->end = end;
    helper->wanted = accountant::read;
    futex_wake_all(&helper->wanted);
    while (helper->wanted == accountant::read) futex_wait(helper->wanted, accountant::read);
  }

  std::string_view take_accounts() override { return own_accounts.take_events(); }
};

constinit own_kernel_source own_source;

} // namespace

accountant* start_accountant() {
  char* const page = map_pages(sizeof(accountant));
  if (page == nullptr) return nullptr;
  auto* helper = new (page) accountant;
  const auto thread = start_service_thread(run_accountant, helper, cpus_for_service_threads());
  if (thread) {
    helper->thread = *thread;
    return helper;
  }
  direct::munmap(page, sizeof(accountant));
  return nullptr;
}

void use_accountant(accountant* helper) {
  own_accountant = helper;
}

void stop_accountant(accountant* helper) {
  if (helper == nullptr) return;
  own_accountant = nullptr;
  helper->wanted = accountant::stop;
  futex_wake_all(&helper->wanted);
  pthread_join(helper->thread, nullptr);
  direct::munmap(helper, sizeof(accountant));
}

kernel_source& begin_own_accounts() {
  own_accounts.begin(tracer);
  return own_source;
}

} // namespace tscope::trace
