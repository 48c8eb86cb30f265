package main

import (
	"bytes"
	"os"
	"runtime/debug"
	"testing"
)

func TestConstantsAreCurrent(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(2000)) // nearly all that it allocates is garbage at once
	for name, path := range map[string]string{
		"maths":   "../../constants.go",
		"prelude": "../../../../interp/internal/compute/prelude/polynomials.go",
	} {
		want, err := sources[name]()
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Git may check the file out with Windows line ends.
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date: run go generate in package %s", path, name)
		}
	}
}
