parts = files(
  'models.c',
  'oracle.c',
  'progress.c',
  'random.c',
  'requests.c',
  'shapes.c',
)
