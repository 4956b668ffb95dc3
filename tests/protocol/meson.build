parts = files(
  'envelope.c',
  'packed.c',
  'reader.c',
)
