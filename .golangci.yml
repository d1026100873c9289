version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      # Deferred closes are of files that were only read, or whose writer has already checked a close of its own.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - os.Remove
        - os.RemoveAll
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Destroy)\(\)$'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
