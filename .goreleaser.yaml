version: 2
project_name: ralph

before:
  hooks:
    - sh -ec 'mkdir -p .release; go build -o .release/ralph ./cmd/ralph; cd .release; ./ralph man | gzip -9n > ralph.1.gz; for s in bash zsh fish; do ./ralph completion $s > ralph.$s; done'

builds:
  - main: ./cmd/ralph
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    flags: [-trimpath]

archives:
  - files:
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .release/ralph.*, dst: share, strip_parent: true}

nfpms:
  - formats: [deb]
    description: Drives a coding agent toward a written goal until it is provably met
    maintainer: The ralph maintainers
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - {src: .release/ralph.1.gz, dst: /usr/share/man/man1/ralph.1.gz}
      - {src: .release/ralph.bash, dst: /usr/share/bash-completion/completions/ralph}
      - {src: .release/ralph.zsh, dst: /usr/share/zsh/vendor-completions/_ralph}
      - {src: .release/ralph.fish, dst: /usr/share/fish/vendor_completions.d/ralph.fish}

changelog:
  disable: true
