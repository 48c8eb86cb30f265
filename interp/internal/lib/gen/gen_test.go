package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestKilnDescriptionsAreFresh(t *testing.T) {
	const dir = "../bound/kiln"
	want, err := generateKiln("..")
	if err != nil {
		t.Fatal(err)
	}
	if have, _ := filepath.Glob(filepath.Join(dir, "*"+generatedSuffix)); len(have) != len(want) {
		t.Errorf("there are %d generated files, want %d: run go generate ./interp/internal/lib/bound/kiln", len(have), len(want))
	}
	for name, text := range want {
		if have, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(have, text) {
			t.Errorf("%s is stale: run go generate ./interp/internal/lib/bound/kiln", name)
		}
	}
}
