# "goreleaser release --snapshot --clean" builds the archives into dist/, and publishes nothing.
version: 2
project_name: kiln

before:
  hooks: [sh install/notices.sh NOTICES]

builds:
  - &build
    id: amd64
    binary: kiln
    targets: [linux_amd64]
    env: [CGO_ENABLED=0]
    flags:
      # A snapshot shares Go's cache with everyday builds.
      - "{{ if not .IsSnapshot }}-trimpath{{ end }}"
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
  - <<: *build
    id: arm64
    targets: [linux_arm64]
    gcflags: [all=-dwarf=false] # the linker would drop it
  - <<: *build
    id: others
    targets: [darwin_arm64, windows_amd64]
    # The tests only link these two, and set this to do so sooner.
    gcflags:
      - 'all=-dwarf=false {{ envOrDefault "KILN_OTHERS_GCFLAGS" "" }}'
      - github.com/goplus/reflectx/x/...=-dwarf=false # unoptimised, its stack frames are too large to link

archives:
  - name_template: "kiln_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, NOTICES, README.md, docs]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
