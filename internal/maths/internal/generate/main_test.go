package main

import (
	"bytes"
	"os"
	"testing"
)

func TestConstantsAreCurrent(t *testing.T) {
	want, err := source()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../constants.go")
	if err != nil {
		t.Fatal(err)
	}
	// Git may check the file out with Windows line ends.
	if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
		t.Error("constants.go is out of date: run go generate ./internal/maths")
	}
}
