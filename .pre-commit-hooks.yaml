- id: gtp-pre-push
  name: Block a push that would halt its GTP task
  entry: gtp hook
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
