extends: [recommended]
rules:
  info-license: off # the project names no licence
