parts = files(
  'tiles.c',
)
