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
    # Imports run down the layers of docs/architecture.md. Each rule lists the parts of snug that a layer may use.
    depguard:
      rules:
        api:
          files: ["**/api/v1/**"]
          deny: &layered [{pkg: github.com/snug-k8s/snug/internal, desc: "imports run down the layers: see docs/architecture.md"}]
        model:
          files: ["**/internal/model/**"]
          list-mode: lax
          allow: [github.com/snug-k8s/snug/internal/model]
          deny: *layered
        engine:
          files: ["**/internal/engine/**"]
          list-mode: lax
          allow: [&model github.com/snug-k8s/snug/internal/model, &engine github.com/snug-k8s/snug/internal/engine]
          deny: *layered
        source:
          files: ["**/internal/source/**"]
          list-mode: lax
          allow: [*model, *engine, &source github.com/snug-k8s/snug/internal/source]
          deny: *layered
        kube:
          files: ["**/internal/kube/**", "!$test"]
          list-mode: lax
          allow: [*model, *engine, &kube github.com/snug-k8s/snug/internal/kube]
          deny: *layered
        gitops:
          files: ["**/internal/gitops/**"]
          list-mode: lax
          allow: [*model, *engine, &gitops github.com/snug-k8s/snug/internal/gitops]
          deny: *layered
        operator:
          files: ["**/internal/operator/**", "!$test"]
          list-mode: lax
          allow: [*model, *engine, *source, *kube, *gitops, github.com/snug-k8s/snug/internal/operator]
          deny: *layered
        report:
          files: ["**/internal/report/**"]
          list-mode: lax
          allow: [*model, *engine, *source, *kube, *gitops, github.com/snug-k8s/snug/internal/report]
          deny: *layered
        install:
          files: ["**/internal/install/**"]
          list-mode: lax
          allow: [*model, *engine, *source, *kube, *gitops, github.com/snug-k8s/snug/internal/install]
          deny: *layered
        every-package-is-in-a-layer:
          files: ["**/internal/**", "!**/internal/{model,engine,source,kube,gitops,operator,report,install,cli}/**"]
          list-mode: strict
          allow: [put.this/package/in/a/layer]
        pure:
          files:
            - "**/internal/{model,engine}/**"
            - "**/internal/{source,source/checkpoint,gitops/check,gitops/convert,report}/*.go"
            - "!$test"
          deny:
            - {pkg: context, desc: &pure "a pure package takes values and a time, and returns values"}
            - {pkg: crypto/rand, desc: *pure}
            - {pkg: io/fs, desc: *pure}
            - {pkg: log, desc: *pure}
            - {pkg: math/rand, desc: *pure}
            - {pkg: net$, desc: *pure}
            - {pkg: net/http, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: github.com/go-logr, desc: *pure}
            - {pkg: k8s.io/client-go, desc: *pure}
            - {pkg: k8s.io/klog, desc: *pure}
            - {pkg: k8s.io/utils/clock, desc: *pure}
            - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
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
        - pattern: ^(plan\.(Observe|Decide|Admit|Fitting)|sizing\.(Steady|BesideHPA))$
          msg: decisions go through engine.Evaluate
    gocritic:
      enabled-checks: [initClause]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^|/)test/
        linters: [forbidigo]
      - path: (internal/engine/[^/]*|_test)\.go$
        text: engine\.Evaluate
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/snug-k8s/snug]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
