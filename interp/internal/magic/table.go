// Package magic finds the lines of a cell that are not Go, and carries them out.
package magic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/check"
)

// A magic is one row of the table.
type magic struct {
	name, args string
	summary    string
	details    string
	body       body
	failure    string // the name of its errors, if not MagicError
	run        func(r *run, args string) error
}

// A body is what must follow a magic in its cell.
type body int

const (
	noBody body = iota
	anyBody
	goBody
)

var table []magic

// The table is filled here because %help and %%time lead back to it.
func init() {
	table = []magic{
		{name: "%cd", run: changeDir, args: "[FOLDER]", summary: "Change the working folder",
			details: "Alone it goes home, and with - it goes back."},
		{name: "%device", run: chooseDevice, args: "[NAME]", summary: "Choose the device of new tensors",
			details: "Alone it shows the current device and the others."},
		{name: "%env", run: environment, args: "[NAME[=VALUE]]", summary: "List, show or set environment variables",
			details: "The list hides values whose names suggest a secret."},
		{name: "%get", run: get, args: "MODULE[@VERSION] | FOLDER", summary: "Make a third-party module importable",
			details: "It takes a module, one of its packages, or a local folder such as ./mylib, and needs the Go toolchain."},
		{name: "%help", run: help, args: "[MAGIC]", summary: "List the magics, or describe one"},
		{name: "%nan", run: stopOnNaN, args: "[on|off]", summary: "Stop at the first NaN or infinity, forward or backward",
			details: "It covers tensors, gradients, optimisers and kernels, and names the line and the operands. Alone, it shows the setting."},
		{name: "%profile", run: profile, args: "[on|off]", summary: "Show or hide the panel of kernel timings",
			details: "Alone, it also lists the loops and functions that have run for long: which were compiled, and which lines stay interpreted and why."},
		{name: "%reset", run: reset, args: "[-f]", summary: "Forget every name, and stop the cells' goroutines"},
		{name: "%who", run: who, summary: "List the names that cells have declared, with their types"},
		{name: "%%test", run: test, body: goBody, failure: "TestFailure", args: "[-run REGEXP] [-bench REGEXP] [-benchtime TIME] [-benchmem] [-short]", summary: "Run the cell's Test, Benchmark and Example functions",
			details: "It reports as go test -v does, and a failure fails the cell."},
		{name: "%%time", run: timeOnce, body: anyBody, summary: "Run the rest of the cell, and report its wall and CPU time",
			details: "A lazy tensor that the last statement yields or assigns is computed within that time."},
		{name: "%%timeit", run: timeMany, body: goBody, args: "[-n LOOPS] [-r RUNS]", summary: "Run the rest of the cell many times, and report the mean and spread",
			details: "A lazy tensor that the last statement yields or assigns is computed each time."},
		{name: "!", run: shell, failure: "ShellError", args: "COMMAND", summary: "Run a shell command",
			details: "A status other than 0 fails the cell."},
	}
}

func lookup(name string) *magic {
	if i := slices.IndexFunc(table, func(m magic) bool { return m.name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

func (m *magic) usage() string {
	if m.args == "" || m.name == "!" {
		return m.name + m.args
	}
	return m.name + " " + m.args
}

// Names lists the magics that start with % or %%, with that prefix.
func Names() []string {
	var names []string
	for _, m := range table {
		if m.name != "!" {
			names = append(names, m.name)
		}
	}
	return names
}

// Help describes a magic, named with its prefix. The first line is its usage.
func Help(name string) (string, bool) {
	m := lookup(name)
	if m == nil {
		return "", false
	}
	text := m.usage() + "\n\n" + m.summary + "."
	if m.details != "" {
		text += " " + m.details
	}
	return text, true
}

func help(_ *run, name string) error {
	if name == "" {
		var w columns
		for _, m := range table {
			w.row(m.name, m.summary)
		}
		w.row("NAME?", "Show the declaration and documentation of a name")
		return w.print()
	}
	for _, prefix := range []string{"", "%", "%%"} {
		if text, ok := Help(prefix + name); ok {
			fmt.Println(text)
			return nil
		}
	}
	return unknown(name)
}

// elsewhere gives Kiln's way to do what other kernels' magics do.
var elsewhere = map[string]string{
	"pip": "%get", "conda": "%get", "whos": "%who", "lsmagic": "%help", "set_env": "%env",
	"ls": "!ls", "pwd": "!pwd", "bash": "!COMMAND", "sh": "!COMMAND",
}

func unknown(name string) error {
	bare := strings.ToLower(strings.TrimLeft(name, "%"))
	nearest, least := elsewhere[bare], min(3, len(bare))
	for _, known := range Names() {
		if d := check.Distance([]rune(bare), []rune(strings.TrimLeft(known, "%"))); d < least && elsewhere[bare] == "" {
			nearest, least = known, d
		}
	}
	if nearest == "" {
		return fmt.Errorf("there is no magic %.40s; %%help lists them", name)
	}
	return fmt.Errorf("there is no magic %s; did you mean %s?", name, nearest)
}
