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

compression = [dependency('zlib'), dependency('libzstd')]

reader_includes = [format_includes, include_directories('reader')]
reader_sources = files(
  'reader/byte_source.cpp', 'reader/decompression.cpp', 'reader/diagnosis.cpp',
  'reader/file_source.cpp', 'reader/header.cpp', 'reader/scanner.cpp', 'reader/time_order.cpp',
)
reader_library = static_library(
  'tscope-reader',
  reader_sources,
  include_directories: reader_includes,
  dependencies: compression,
  link_with: format_library,
  gnu_symbol_visibility: 'inlineshidden',
)

eventlog_includes = reader_includes + include_directories('analysis', 'rewrite', 'text')
eventlog_sources = files(
  'analysis/context_rules.cpp', 'analysis/event_filter.cpp', 'analysis/log_facts.cpp',
  'analysis/tracker.cpp', 'analysis/viewer_rules.cpp', 'analysis/work_rules.cpp',
  'rewrite/log_output.cpp', 'rewrite/memberships.cpp', 'rewrite/mender.cpp', 'rewrite/overview.cpp',
  'rewrite/renumbering.cpp', 'rewrite/type_table.cpp',
  'text/chrome_trace.cpp', 'text/escape.cpp', 'text/ghc_text.cpp', 'text/json_lines.cpp',
  'text/plain_text.cpp', 'text/table.cpp', 'text/units.cpp', 'text/value_names.cpp',
)
metrics_sources = files(
  'analysis/metrics/bottlenecks.cpp', 'analysis/metrics/chain.cpp', 'analysis/metrics/engine_meter.cpp',
  'analysis/metrics/graph_contexts.cpp', 'analysis/metrics/graph_forks.cpp', 'analysis/metrics/graph_futures.cpp', 'analysis/metrics/graph_teams.cpp',
  'analysis/metrics/run_meter.cpp', 'analysis/metrics/run_summary.cpp', 'analysis/metrics/run_totals.cpp',
  'analysis/metrics/sites.cpp', 'text/summary_json.cpp', 'text/summary_tables.cpp', 'text/summary_text.cpp',
)
profile_sources = files(
  'analysis/profile/cost_centres.cpp', 'analysis/profile/profile.cpp', 'analysis/profile/profile_views.cpp',
  'text/profile_text.cpp',
)
eventlog_dep = declare_dependency(
  include_directories: eventlog_includes,
  link_with: [
    static_library('tscope-analysis', eventlog_sources, include_directories: eventlog_includes, dependencies: fmt),
    reader_library,
    format_library,
  ],
  dependencies: fmt,
)

# Apart, since they are slow to compile and few programs need them.
metrics_includes = eventlog_includes + include_directories('analysis/metrics', 'analysis/profile')
metrics_dep = declare_dependency(
  include_directories: metrics_includes,
  link_with: [
    static_library('tscope-metrics', metrics_sources, include_directories: metrics_includes, dependencies: fmt),
    static_library('tscope-profile', profile_sources, include_directories: metrics_includes, dependencies: fmt),
  ],
  dependencies: eventlog_dep,
)

public_reader = library(
  'tscope-eventlog',
  'reader/log_reader.cpp',
  objects: [reader_library.extract_all_objects(recursive: false), format_library.extract_all_objects(recursive: false)],
  include_directories: reader_includes + public_includes,
  dependencies: compression,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)
public_reader_dep = declare_dependency(include_directories: public_includes, link_with: public_reader)
meson.override_dependency('tscope-eventlog', public_reader_dep)
