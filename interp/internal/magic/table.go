// Package magic finds the lines of a cell that are not Go, and carries them out.
package magic

import "slices"

// A magic is one row of the table.
type magic struct {
	name, args string
	summary    string
	details    string
}

var table = []magic{
	{name: "%cd", args: "[FOLDER]", summary: "Change the working folder",
		details: "Alone it goes home, and with - it goes back."},
	{name: "%device", args: "[NAME]", summary: "Choose the device of new tensors",
		details: "Alone it shows the current device and the others."},
	{name: "%env", args: "[NAME[=VALUE]]", summary: "List, show or set environment variables",
		details: "The list hides values whose names suggest a secret."},
	{name: "%get", args: "MODULE[@VERSION] | FOLDER", summary: "Make a third-party module importable",
		details: "It takes a module, one of its packages, or a local folder such as ./mylib, and needs the Go toolchain."},
	{name: "%help", args: "[MAGIC]", summary: "List the magics, or describe one"},
	{name: "%profile", args: "[on|off]", summary: "Show or hide the panel of kernel timings"},
	{name: "%reset", summary: "Forget every name, and stop the cells' goroutines"},
	{name: "%who", summary: "List the names that cells have declared, with their types"},
	{name: "%%test", args: "[-run REGEXP] [-bench REGEXP] [-benchtime TIME] [-short]", summary: "Run the cell's Test, Benchmark and Example functions",
		details: "It reports as go test -v does, and a failure fails the cell."},
	{name: "%%time", summary: "Run the rest of the cell, and report its wall and CPU time",
		details: "A final expression that is a lazy tensor is computed within that time."},
	{name: "%%timeit", args: "[-n LOOPS] [-r RUNS]", summary: "Run the rest of the cell many times, and report the mean and spread",
		details: "A final expression that is a lazy tensor is computed each time."},
	{name: "!", args: "COMMAND", summary: "Run a shell command",
		details: "A status other than 0 fails the cell."},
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
