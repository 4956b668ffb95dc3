describe = executable('describe', 'describe.c', dependencies: solverd_library)
