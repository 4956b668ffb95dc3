parts = files(
  'jobs.c',
  'models.c',
  'stores.c',
)
