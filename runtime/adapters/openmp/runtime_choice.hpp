#pragma once

namespace tscope::adapters {

/// ts-record preloads LLVM's libomp, which has OMPT and also serves programs built for GCC's
/// libgomp. This says so where it matters. If the program needs a symbol that libomp lacks, the two
/// runtimes would be mixed, so this starts the program again without it.
void settle_openmp_runtime(char** arguments, char** variables);

/// For libraries that were loaded later, when it is too late to start again.
void warn_of_mixed_runtimes();

} // namespace tscope::adapters
