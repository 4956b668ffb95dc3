# Hand-written baselines, built with the daemon's flags and linked to its library.
foreach name : run_command('sh', '-c', 'ls *.c 2>/dev/null || true', check: true).stdout().split()
  executable(name.split('.')[0], name, dependencies: solverd_library, build_by_default: false)
endforeach
