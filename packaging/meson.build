install_subdir('../include/tscope', install_dir: get_option('includedir'), install_tag: 'devel')

# They are made from each command's --help, so a cross build that cannot run them has none.
help2man = find_program('help2man', required: false)
man_pages = []
foreach tool : build_tools and help2man.found() and meson.can_run_host_binaries() ? tools : []
  man_pages += custom_target(
    input: '../docs/man' / tool.name() + '.h2m',
    output: tool.name() + '.1',
    command: [help2man, '--no-info', '--include=@INPUT@', '--output=@OUTPUT@', tool],
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach

if build_tools
  import('pkgconfig').generate(public_reader, description: 'Reads the eventlogs of tscope, GHC, Mercury and Eden')
endif

# For a static library, pkg-config makes what is private here public.
import('pkgconfig').generate(
  tscope_library,
  description: 'A tracer for parallel programs, and a work-stealing scheduler',
  libraries: is_static ? [threads, cpp_runtime] : threads,
  libraries_private: cpp_runtime,
)

cmake_folder = get_option('libdir') / 'cmake/tscope'
configure_file(
  input: 'tscopeConfig.cmake.in',
  output: 'tscopeConfig.cmake',
  configuration: {
    'cmake_folder': get_option('prefix') / cmake_folder,
    'include_folder': get_option('prefix') / get_option('includedir'),
    'kind': is_static ? 'STATIC' : 'SHARED',
    'suffix': is_static ? 'a' : 'so',
  },
  install_dir: cmake_folder,
  install_tag: 'devel',
)
configure_file(
  input: 'tscopeConfigVersion.cmake.in',
  output: 'tscopeConfigVersion.cmake',
  configuration: {'version': meson.project_version()},
  install_dir: cmake_folder,
  install_tag: 'devel',
)
