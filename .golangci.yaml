version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gochecknoglobals
    - gochecknoinits
    - gocritic
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        decisions-hold-no-client:
          files: ["**/internal/{compute,usage,sizing,policy,plan,workload}/**"]
          deny:
            - pkg: k8s.io/client-go
            - pkg: sigs.k8s.io/controller-runtime
        sandbox-stays-out-of-the-binary:
          files: ["**/{api,cmd,internal}/**", "!$test"]
          deny:
            - pkg: github.com/snug-k8s/snug/test
            - pkg: sigs.k8s.io/controller-runtime/pkg/envtest
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep)$
          msg: use the injected clock
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^|/)test/
        linters: [forbidigo]
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/snug-k8s/snug]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
