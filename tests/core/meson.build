parts = files(
  'crew.c',
  'number.c',
  'run.c',
)
