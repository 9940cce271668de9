boost = dependency('boost', include_type: 'system')
boost_context = dependency('boost', modules: ['context'], include_type: 'system')
hwloc = dependency('hwloc', version: '>=2.0', include_type: 'system')

modules_folder = get_option('libdir') / 'tscope'

# Folder: its sources, the layers that it may include, and what else it needs.
layers = {
  'support': {
    'sources': ['cpu_mask', 'environment', 'host_guard', 'loaded_object', 'service_thread', 'supervisor', 'warn'],
  },
  'clock': {
    'sources': ['conversion', 'counter', 'cpu_offsets', 'timebase'],
    'uses': ['support'],
  },
  'topology': {
    'sources': ['thread_pin', 'topology'],
    'uses': ['support'],
    'needs': [hwloc],
  },
  'sampler': {
    'sources': ['thread_sampler'],
    'uses': ['support'],
  },
  'trace': {
    'sources': [
      'api_contexts', 'api_counters', 'api_engines', 'api_futures', 'api_gates', 'api_gc',
      'api_sparks', 'api_user', 'arena', 'attachment', 'board', 'endings', 'engine', 'flusher',
      'log_file', 'log_path', 'log_writer', 'names', 'passes', 'preamble', 'process_facts',
      'recorder_start', 'session', 'settings', 'thread_setup',
    ],
    'uses': ['support', 'clock', 'sampler', 'topology'],
    'needs': [boost, format_dep.partial_dependency(includes: true)],
    'arguments': [
      version_define,
      '-DTSCOPE_RECORDER_PATH="@0@"'.format(get_option('prefix') / modules_folder / 'tscope-recorder'),
    ],
  },
  # Like any other runtime, it sees the tracer through trace.h alone.
  'scheduler': {
    'sources': [
      'context', 'context_store', 'engine', 'fiber', 'fork_join', 'future_core', 'placement', 'pool',
      'waiters',
    ],
    'uses': ['support', 'topology'],
    'needs': [boost_context],
    'arguments': ['-DPROFILE_PARALLEL', '-DTSCOPE_BUILDING_SCHEDULER_'],
  },
}

layer_includes = {}
layer_libraries = {}
runtime_objects = [format_library.extract_all_objects(recursive: false)]
foreach name, layer : layers
  layer_includes += {name: include_directories(name)}
  includes = [public_includes]
  foreach used : layer.get('uses', [])
    includes += layer_includes[used]
  endforeach
  sources = []
  foreach source : layer['sources']
    sources += name / source + '.cpp'
  endforeach
  built = static_library(
    'tscope-' + name,
    sources,
    include_directories: includes,
    implicit_include_directories: false,
    dependencies: [threads] + layer.get('needs', []),
    cpp_args: ['-fno-semantic-interposition'] + layer.get('arguments', []),
    gnu_symbol_visibility: 'inlineshidden',
    build_by_default: false,
  )
  layer_libraries += {name: built}
  runtime_objects += built.extract_all_objects(recursive: false)
endforeach

runtime_needs = [threads, hwloc, boost_context]

tscope_library = library(
  'tscope',
  objects: runtime_objects,
  include_directories: public_includes,
  # Without their include paths, which would end up in tscope.pc.
  dependencies: [threads, hwloc.partial_dependency(link_args: true), boost_context.partial_dependency(link_args: true)],
  link_language: 'cpp',
  # nodelete: the flusher and the signal handlers must outlive a dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + exports],
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)
# A C program that links the static library does not get these from its compiler.
cpp_runtime = ['-lstdc++', '-lm']
is_static = get_option('default_library') == 'static'
tscope_dep = declare_dependency(
  include_directories: public_includes,
  link_with: tscope_library,
  link_args: is_static ? cpp_runtime : [],
  dependencies: threads,
)
meson.override_dependency('tscope', tscope_dep)

if not build_tools
  subdir_done()
endif

# Distributions keep omp-tools.h among Clang's own headers, which must not come before the compiler's.
ompt_arguments = []
if not cpp.has_header('omp-tools.h')
  found = run_command('sh', '-c', 'ls -dv /usr/lib*/llvm*/lib/clang/*/include/omp-tools.h /usr/lib*/clang/*/include/omp-tools.h', check: false)
  foreach header : found.stdout().split()
    ompt_arguments = ['-idirafter' + import('fs').parent(header)]
  endforeach
endif
has_ompt = cpp.has_header('omp-tools.h', args: ompt_arguments)
ompt_define = has_ompt ? ['-DTSCOPE_HAS_OMPT'] : []

libdw = dependency('libdw', required: not meson.is_cross_build(), include_type: 'system')
if not libdw.found()
  subdir_done()
endif

# The recorder and the adapters are built beside the library, where it and ts-record look for them.
symbols_includes = include_directories('symbols')
symbols_dep = declare_dependency(
  include_directories: symbols_includes,
  dependencies: libdw,
  link_with: static_library(
    'tscope-symbols',
    'symbols/debug_info.cpp', 'symbols/module.cpp', 'symbols/symbol_table.cpp',
    include_directories: layer_includes['support'],
    implicit_include_directories: false,
    dependencies: libdw,
  ),
)
recorder = executable(
  'tscope-recorder',
  'recorder/address_space.cpp', 'recorder/host_watch.cpp', 'recorder/main.cpp', 'recorder/sample_feed.cpp',
  'recorder/site_resolver.cpp', 'recorder/stack_namer.cpp', 'recorder/unwinder.cpp',
  include_directories: [public_includes, reader_includes, layer_includes['support'], layer_includes['clock'], layer_includes['sampler'], layer_includes['trace']],
  implicit_include_directories: false,
  link_with: [layer_libraries['trace'], layer_libraries['sampler'], layer_libraries['topology'], layer_libraries['clock'], layer_libraries['support'], format_library],
  dependencies: [symbols_dep, boost, threads],
  install: true,
  install_dir: modules_folder,
)

preload_exports = meson.project_source_root() / 'packaging/preload.map'

# Like any other runtime, the adapters see the tracer through trace.h alone.
preload = shared_module(
  'tscope-preload',
  'adapters/common/call_sites.cpp', 'adapters/common/dynamic_info.cpp', 'adapters/common/process.cpp',
  'adapters/openmp/runtime_choice.cpp',
  'adapters/pthread/barriers.cpp', 'adapters/pthread/locks.cpp', 'adapters/pthread/system_waits.cpp',
  'adapters/pthread/threads.cpp', 'adapters/pthread/waits.cpp',
  has_ompt ? files(
    'adapters/openmp/callbacks.cpp', 'adapters/openmp/mutexes.cpp', 'adapters/openmp/task.cpp',
    'adapters/openmp/team_member.cpp',
  ) : [],
  cpp_args: ['-DPROFILE_PARALLEL', '-U_FORTIFY_SOURCE', ompt_arguments, ompt_define],
  include_directories: [layer_includes['support'], include_directories('adapters/common', 'adapters/openmp', 'adapters/pthread')],
  implicit_include_directories: false,
  link_with: layer_libraries['support'],
  dependencies: [tscope_dep, dependency('dl')],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--exclude-libs,ALL', '-Wl,--version-script=' + preload_exports],
  link_depends: preload_exports,
  install: true,
  install_dir: modules_folder,
  install_rpath: '$ORIGIN/..',
)

# It finds what it needs of the adapters when it is loaded behind them.
preload_gomp = shared_module(
  'tscope-preload-gomp',
  'adapters/openmp/gomp_entries.cpp',
  include_directories: include_directories('adapters/common'),
  implicit_include_directories: false,
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'inlineshidden',
  link_args: ['-Wl,-z,nodelete'],
  install: true,
  install_dir: modules_folder,
)
