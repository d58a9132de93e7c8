version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    staticcheck:
      # The default set, less QF1008: naming an embedded field says whose method is meant.
      checks: [all, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
  exclusions:
    # Excuse staticcheck here, never with a nolint comment. Whether it reports a deprecation depends
    # on what is in its cache, and nolintlint fails a comment that had nothing to excuse.
    rules:
      # The cluster must still keep deprecated kinds, and drop deprecated fields.
      - {path: sim/internal/(kinds|cluster)/, text: "SA1019: (corev1.Endpoint|.*ConfigSource)"}
      # Clients still send it.
      - {path: sim/internal/apiserver/, text: "SA1019: .*OrphanDependents"}
      # It gives the recorder that Kueue takes.
      - {path: examples/kueue/, text: "SA1019: .*GetEventRecorderFor"}
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
