parts = files(
  'generator.c',
  'models.c',
  'random.c',
)
