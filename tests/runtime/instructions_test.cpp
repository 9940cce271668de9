// What the recorder makes of a sample's code and registers, for both instruction sets.
#include "recorder/instructions/inspection.hpp"
#include "recorder/instructions/line_watch.hpp"
#include "tests/support/checks.hpp"

#include <cstring>
#include <random>

namespace instructions_test {
namespace {

using namespace tscope::recorder;
using namespace tscope::testing;
using tscope::eventlog::sample_use;

constexpr std::uint64_t code_start = 0x40'0000;
constexpr std::uint64_t stack_start = 0x7000'0000;

/// What register n holds at the sample.
constexpr std::uint64_t in_register(unsigned number) {
  return std::uint64_t{0x10'0000} * (number + 100);
}

inspection inspect_bytes(const instruction_set& set, const std::string& bytes, std::size_t at) {
  std::vector<std::uint64_t> registers(&set == &x86_64 ? 17 : 32);
  for (unsigned each = 0; each < registers.size(); ++each) registers[each] = in_register(each);
  registers[set.stack_pointer] = stack_start;
  const std::vector<std::uint8_t> code(bytes.begin(), bytes.end());
  const std::string stack(64, '\1');
  const auto code_at = [&](std::uint64_t address) {
    return std::span(code).subspan(std::min(address - code_start, code.size()));
  };
  return inspect({&set, code_start + at, registers, stack_start, stack, {}, code_at}, false);
}

/// The sample is at the label `here`.
inspection inspect_text(const instruction_set& set, const std::string& text) {
  const scratch folder;
  write_file(folder / "code.s",
             "start: .long here - start\n.rept 100\nnop\n.endr\nret\n" + text + "\nret\n");
  const outcome made = folder.shell(fmt::format(
      "clang --target={}-linux -c code.s && objcopy -I elf64-little -O binary -j .text code.o code",
      &set == &x86_64 ? "x86_64" : "aarch64"));
  INFO(made.err);
  REQUIRE(made.status == 0);
  const std::string bytes = read_file(folder / "code");
  std::uint32_t at = 0;
  std::memcpy(&at, bytes.data(), sizeof at);
  return inspect_bytes(set, bytes, at);
}

void check_uses(const instruction_set& set,
                std::initializer_list<std::pair<sample_use, std::string>> cases) {
  for (const auto& [use, text] : cases) CHECK_MESSAGE(inspect_text(set, text).use == use, text);
}

/// Each as its use, the register that points near it, the offset from that, and its size.
strings accesses_in(const instruction_set& set, const std::string& text) {
  strings all;
  for (const data_access& each : inspect_text(set, text).accesses)
    all.push_back(fmt::format("{} {}+{} {}",
                              std::map<sample_use, const char*>{{sample_use::read, "read"},
                                                                {sample_use::write, "write"},
                                                                {sample_use::atomic, "atomic"}}
                                  .at(each.use),
                              each.address / 0x10'0000 - 100, each.address % 0x10'0000, each.size));
  return all;
}

TEST_SUITE_BEGIN("instructions");

TEST_CASE("a loop that only looks at memory spins") {
  if (skips_without("clang")) return;
  using enum sample_use;
  check_uses(x86_64, {{flag, "1: mov (%rdi), %eax; here: test %eax, %eax; jz 1b"},
                      {flag, "1: inc %rcx; here: cmpl $0, 8(%rdi); je 1b"},
                      {flag, "1: call 2f; here: test %eax, %eax; jz 1b; ret; 2: mov (%rdi), %eax"},
                      {pause, "1: pause; here: cmpl $0, (%rdi); je 1b"},
                      {pause, "1: pause; mov (%rdi), %eax; here: test %eax, %eax; jz 1b"},
                      {yield, "mov $24, %eax; syscall; here: nop"}});
  check_uses(aarch64, {{flag, "1: ldar w1, [x0]; here: cbz w1, 1b"},
                       {flag, "1: ldr w1, [x0, 8]; cmp w1, w2; here: b.ne 1b"},
                       {pause, "1: yield; here: ldr w1, [x0]; cbz w1, 1b"},
                       {pause, "1: isb; here: ldr w1, [x0]; cbz w1, 1b"},
                       {pause, "1: wfe; ldaxr w1, [x0]; here: cbz w1, 1b"}});
}

TEST_CASE("one that computes, stores or moves on does not") {
  if (skips_without("clang")) return;
  using enum sample_use;
  check_uses(x86_64, {{none, "1: imul %rbx, %rax; here: cmpl $0, (%rdi); je 1b"},
                      {none, "1: incl (%rsi); here: cmpl $0, (%rdi); je 1b"},
                      {none, "1: mov (%rdi), %rdi; here: test %rdi, %rdi; jnz 1b"},
                      {none, "1: inc %rdi; here: cmpb $0, (%rdi); jne 1b"},
                      {none, "1: dec %rcx; here: jnz 1b"}});
  check_uses(aarch64, {{none, "1: ldr x0, [x0]; here: cbnz x0, 1b"},
                       {none, "1: mul x2, x2, x3; ldr w1, [x0]; here: cbz w1, 1b"},
                       {none, "1: str x2, [x3]; ldr w1, [x0]; here: cbz w1, 1b"}});
}

TEST_CASE("a loop that does little but go through memory is a stream") {
  if (skips_without("clang")) return;
  using enum sample_use;
  check_uses(x86_64,
             {{stream, "1: addpd (%rdi), %xmm0; here: add $16, %rdi; cmp %rdi, %rsi; jne 1b"},
              {none, "1: divpd (%rdi), %xmm0; here: add $16, %rdi; cmp %rdi, %rsi; jne 1b"},
              {stream, "here: rep movsb"}});
  check_uses(aarch64,
             {{stream, "1: ldr q0, [x0], 16; here: str q0, [x1], 16; cmp x0, x2; b.ne 1b"}});
}

TEST_CASE("the access that held a sample up has its address") {
  if (skips_without("clang")) return;
  // %rsi is register 4, and %rdi is 5.
  CHECK(accesses_in(x86_64, "lock incq 8(%rdi); here: nop") == strings{"atomic 5+8 8"});
  CHECK(accesses_in(x86_64, "mov 4(%rsi), %eax; here: inc %eax; mov %eax, 4(%rsi)") ==
        strings{"write 4+4 4"});
  CHECK(accesses_in(x86_64, "lea 16(%rsi), %rax; mov (%rax), %rax; here: nop") ==
        strings{"read 4+16 8"});
  CHECK(accesses_in(aarch64, "ldr x1, [x3, 24]; here: nop") == strings{"read 3+24 8"});
  CHECK(accesses_in(aarch64, ".arch_extension lse\nldadd w1, w2, [x3]; here: nop") ==
        strings{"atomic 3+0 4"});
}

TEST_CASE("and none where the sample no longer has it") {
  if (skips_without("clang")) return;
  for (const char* text :
       {"mov (%rax), %rax; here: nop", "movl $1, %fs:8; here: nop",
        "mov -8(%rsp), %rax; movl $1, (%rax); xor %eax, %eax; here: nop",
        "mov 8(%rsp), %rax; mov %rbx, 8(%rsp); movl $1, (%rax); xor %eax, %eax; here: nop"})
    CHECK_MESSAGE(accesses_in(x86_64, text).empty(), std::string(text));
}

TEST_CASE("a line is contended if two threads hit it at about the same time, and one writes") {
  constexpr std::uint64_t ms = 1'000'000;
  line_watch lines;
  CHECK(!lines.note(1, 0, 640, true));
  CHECK(!lines.note(1, ms, 648, true));
  CHECK(!lines.note(2, ms, 704, true));
  CHECK(lines.note(2, 2 * ms, 700, false));
  CHECK(!lines.note(1, 1000 * ms, 640, true));
  CHECK(!lines.note(3, 2000 * ms, 640, false));
  CHECK(!lines.note(2, 2001 * ms, 640, false));
}

TEST_CASE("random bytes are seldom taken for spinning, and do no harm") {
  std::mt19937 random(1); // NOLINT(cert-*)
  int spins = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(400, '\0');
    for (char& each : bytes) each = static_cast<char>(random());
    spins +=
        is_spinning(inspect_bytes(round % 2 == 0 ? x86_64 : aarch64, bytes, random() % 100 * 4).use)
            ? 1
            : 0;
  }
  CHECK(spins < 10);
}

TEST_SUITE_END();

} // namespace
} // namespace instructions_test
