package main

import (
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
)

var (
	shared  *lab
	desktop = screen{1300, 1000, 1}
)

func TestMain(m *testing.M) {
	if flag.Parse(); *kiln == "" {
		fmt.Println("These tests need -kiln PROGRAM, which tests/run browser gives them.")
		return
	}
	withLab(*kiln, func(l *lab) {
		shared = l
		m.Run()
	})
}

// inNotebook runs a test in a new notebook.
func inNotebook(t *testing.T, cells []string, test func(p *page)) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%v\n%s", cause, callsInTests())
		}
	}()
	shared.create(t.Name()+".ipynb", cells...)
	p := shared.open(t.Name()+".ipynb", desktop)
	defer func() { p.close() }() // the test may open it again
	test(p)
}

// callsInTests lists the lines of tests that a panic came through.
func callsInTests() string {
	return strings.Join(regexp.MustCompile(`\w+_test\.go:\d+`).FindAllString(string(debug.Stack()), -1), " ")
}
