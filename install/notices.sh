#!/bin/sh
# Writes to the file $1 the licences of Go and of the modules that Kiln links, which must go with a binary.
set -eu
modules=$(for system in linux darwin windows; do
	GOOS=$system CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' .
done)
printf 'Go %s\n%s\n' "$(go env GOROOT)" "$modules" | sort -u | while read -r name folder; do
	printf '\n======== %s\n\n' "$name"
	find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort |
		while read -r file; do cat "$file"; done
done >"$1"
