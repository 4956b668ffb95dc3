parts = files(
  'number.c',
  'run.c',
)
