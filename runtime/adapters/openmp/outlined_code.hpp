#pragma once

/// The function that GCC made of the region or task which this thread is about to start, or null.
extern "C" [[gnu::visibility("default"), gnu::tls_model("initial-exec")]] //
constinit thread_local const void* tscope_outlined_code;
