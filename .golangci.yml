version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    # Imports go one way: cmd, audit, analyzers, models, then engine and preprocess, then internal.
    depguard:
      rules:
        audit:
          files: ["${base-path}/audit/**", "!$test"]
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
        analyzers:
          files: ["${base-path}/analyzers/**", "!$test"]
          list-mode: lax
          allow: [github.com/modality-bias-eval/modbias/models/features] # so that they need no cgo
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
            - {pkg: github.com/modality-bias-eval/modbias/audit}
            - {pkg: github.com/modality-bias-eval/modbias/models}
            - {pkg: github.com/modality-bias-eval/modbias/engine}
        models:
          files: ["${base-path}/models/**", "!$test"]
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
            - {pkg: github.com/modality-bias-eval/modbias/audit}
            - {pkg: github.com/modality-bias-eval/modbias/analyzers}
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
            - {pkg: github.com/modality-bias-eval/modbias/audit}
            - {pkg: github.com/modality-bias-eval/modbias/analyzers}
            - {pkg: github.com/modality-bias-eval/modbias/models}
            - {pkg: github.com/modality-bias-eval/modbias/preprocess}
        preprocess:
          files: ["${base-path}/preprocess/**", "!$test"]
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
            - {pkg: github.com/modality-bias-eval/modbias/audit}
            - {pkg: github.com/modality-bias-eval/modbias/analyzers}
            - {pkg: github.com/modality-bias-eval/modbias/models}
            - {pkg: github.com/modality-bias-eval/modbias/engine}
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/modality-bias-eval/modbias/cmd}
            - {pkg: github.com/modality-bias-eval/modbias/audit}
            - {pkg: github.com/modality-bias-eval/modbias/analyzers}
            - {pkg: github.com/modality-bias-eval/modbias/models}
            - {pkg: github.com/modality-bias-eval/modbias/engine}
            - {pkg: github.com/modality-bias-eval/modbias/preprocess}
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
