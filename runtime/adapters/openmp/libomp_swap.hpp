#pragma once

namespace tscope::adapters {

/// For `ts-record --libomp`, before tracing starts. If the program needs a symbol that libomp
/// lacks, the two runtimes would be mixed, so this starts the program again without libomp.
void settle_libomp_swap(char** arguments, char** variables);

/// For libraries that were loaded later, when it is too late to start again.
void warn_of_mixed_runtimes();

} // namespace tscope::adapters
