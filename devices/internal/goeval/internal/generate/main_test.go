package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheLoopsAreUpToDate(t *testing.T) {
	assembly, source, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]byte{"../../loops_amd64.s": assembly, "../../loops_amd64.go": source} {
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what go generate writes (%v)", name, err)
		}
	}
}
