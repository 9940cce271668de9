examples = []
foreach name : ['mandelbrot', 'sort', 'pipeline']
  examples += executable(name, name + '.cpp', cpp_args: '-DPROFILE_PARALLEL', dependencies: tscope_dep)
endforeach
examples += executable('green-threads', 'green_threads.c', c_args: '-DPROFILE_PARALLEL', dependencies: tscope_dep)
