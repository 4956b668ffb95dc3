sources += files(
  'command.c',
  'serve.c',
  'solve.c',
)
