examples = []
foreach name : ['mandelbrot', 'sort', 'pipeline']
  examples += executable(name, name + '.cpp', cpp_args: '-DPROFILE_PARALLEL', dependencies: tscope_dep)
endforeach
