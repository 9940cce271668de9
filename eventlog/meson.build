# Each layer shows its own folder, and only to those that depend on it.
format_includes = include_directories('format')
format_library = static_library(
  'tscope-format',
  'format/encoder.cpp', 'format/utf8.cpp',
  include_directories: format_includes,
  gnu_symbol_visibility: 'inlineshidden',
)
format_dep = declare_dependency(include_directories: format_includes, link_with: format_library)

if not build_tools
  subdir_done()
endif

fmt = dependency('fmt', version: '>=9', include_type: 'system')

reading_includes = [format_includes, include_directories('reader', 'analysis', 'text')]
reading_library = static_library(
  'tscope-reading',
  'reader/byte_source.cpp', 'reader/file_source.cpp', 'reader/header.cpp', 'reader/scanner.cpp',
  'reader/time_order.cpp',
  'analysis/context_rules.cpp', 'analysis/log_facts.cpp', 'analysis/tracker.cpp',
  'analysis/viewer_rules.cpp', 'analysis/work_rules.cpp',
  'text/escape.cpp', 'text/plain_text.cpp', 'text/value_names.cpp',
  include_directories: reading_includes,
  dependencies: fmt,
  link_with: format_library,
  gnu_symbol_visibility: 'inlineshidden',
)
eventlog_dep = declare_dependency(
  include_directories: reading_includes,
  link_with: [reading_library, format_library],
  dependencies: fmt,
)
