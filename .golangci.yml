version: "2"

run:
  tests: true
  build-tags: [failpoints, soak]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/plangate/plangate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - godox
    - intrange
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    generated: lax
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
    # Imports point downward: cmd, tools, engine, its parts, then the packages of pure rules.
    depguard:
      rules:
        below-the-doors:
          files: ["**/tools/*.go", "**/engine/**", "**/policy/*.go", "**/reservations/*.go", "**/transcripts/*.go"]
          deny:
            - {pkg: github.com/plangate/plangate/cmd, desc: nothing imports a door}
            - {pkg: github.com/mark3labs/mcp-go, desc: protocols belong to the doors}
            - {pkg: github.com/sourcegraph/jsonrpc2, desc: protocols belong to the doors}
            - {pkg: github.com/spf13/cobra, desc: the command line is a door}
        engine:
          files: ["**/engine/**"]
          deny:
            - {pkg: github.com/plangate/plangate/tools, desc: the tools call the engine}
        engine-parts:
          files: ["**/engine/internal/**", "**/engine/enginetest/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine$, desc: the engine calls its parts}
        rules:
          files:
            - "**/policy/*.go"
            - "**/reservations/*.go"
            - "**/transcripts/*.go"
          deny:
            - {pkg: github.com/plangate/plangate/engine$, desc: rules know nothing of the engine}
            - {pkg: github.com/plangate/plangate/tools, desc: rules know nothing of the tools}
        model:
          files: ["**/engine/internal/model/**", "**/engine/internal/sys/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/lang, desc: plain data and system helpers lie beneath everything}
            - {pkg: github.com/plangate/plangate/engine/internal/provider, desc: plain data and system helpers lie beneath everything}
            - {pkg: github.com/plangate/plangate/engine/internal/state, desc: plain data and system helpers lie beneath everything}
            - {pkg: github.com/plangate/plangate/engine/internal/work, desc: plain data and system helpers lie beneath everything}
            - {pkg: github.com/plangate/plangate/engine/internal/gate, desc: plain data and system helpers lie beneath everything}
        languages:
          files: ["**/engine/internal/lang/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/state, desc: evaluation sees only what it is given}
            - {pkg: github.com/plangate/plangate/engine/internal/provider$, desc: evaluation starts no provider}
            - {pkg: github.com/plangate/plangate/engine/internal/work, desc: the planner calls the evaluator}
            - {pkg: github.com/plangate/plangate/engine/internal/gate, desc: the gate calls the evaluator}
        cue:
          files: ["$all", "!$test", "!**/engine/internal/lang/cue/**", "!**/policy/*.go", "!**/policy/internal/**"]
          deny:
            - {pkg: cuelang.org/go, desc: only its front end and the policies know CUE}
        front-ends:
          files: ["$all", "!$test", "!**/engine/internal/lang/cue/**", "!**/engine/engine.go"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/lang/cue, desc: go through lang.Language}
        hcl:
          files: ["$all", "!$test", "!**/engine/internal/lang/hcl/**", "!**/provider/builtin/tfvars.go"]
          deny:
            - {pkg: github.com/hashicorp/hcl, desc: only its front end and the functions for .tfvars text know HCL}
        providers:
          files: ["**/engine/internal/provider/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/state, desc: providers know nothing of records}
            - {pkg: github.com/plangate/plangate/engine/internal/work, desc: the planner calls the providers}
            - {pkg: github.com/plangate/plangate/engine/internal/gate, desc: the gate lies above the providers}
        storage:
          files: ["**/engine/internal/state/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/provider, desc: no provider call runs in a transaction}
            - {pkg: github.com/plangate/plangate/engine/internal/lang, desc: no evaluation runs in a transaction}
            - {pkg: github.com/plangate/plangate/engine/internal/work, desc: the state lies beneath the planner}
            - {pkg: github.com/plangate/plangate/engine/internal/gate, desc: the state lies beneath the gate}
        planner:
          files: ["**/engine/internal/work/planner/**", "**/engine/internal/work/eval/**"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/work/apply, desc: planning changes no object}
            - {pkg: github.com/plangate/plangate/engine/internal/gate, desc: the gate judges what was planned}
        gate:
          files: ["**/engine/internal/gate/**", "!$test"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/internal/work/apply, desc: apply runs the gate's tickets}
        backends:
          files: ["$all", "!$test", "!**/engine/internal/state/kv/**"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: storage goes through kv}
            - {pkg: github.com/jackc/pgx, desc: storage goes through kv}
        plugins:
          files: ["$all", "!**/engine/internal/provider/**", "!**/engine/internal/testkit/testprovider/**"]
          deny:
            - {pkg: github.com/hashicorp/go-plugin, desc: plugins are reached through the provider package}
            - {pkg: google.golang.org/grpc, desc: plugins are reached through the provider package}
        product:
          files: ["$all", "!$test", "!**/*test/*.go", "!**/testkit/**", "!**/cmd/bench/*.go"]
          deny:
            - {pkg: github.com/plangate/plangate/engine/enginetest, desc: only tests and the benchmark use it}
