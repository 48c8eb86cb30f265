// Package gallery hands out the notebooks that are built into the command.
package gallery

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const extension = ".ipynb"

// A Gallery is a folder of notebooks, one of which is the tour.
type Gallery struct {
	Files  fs.FS
	Folder string
}

// Names lists the notebooks, without their extension.
func (g Gallery) Names() (names []string) {
	entries, _ := fs.ReadDir(g.Files, g.Folder) // embedded files can always be read
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), extension))
	}
	return names
}

func (g Gallery) text(name string) []byte {
	text, _ := fs.ReadFile(g.Files, g.Folder+"/"+name+extension) // nil if there is none
	return text
}

// Find returns the notebook that a command's argument names, or nil. A file of that name
// comes first. With its extension a name finds nothing, so that a missing file is an error.
func (g Gallery) Find(argument string) []byte {
	if info, err := os.Lstat(argument); err == nil && !info.IsDir() {
		return nil
	}
	return g.text(argument)
}

// Write puts in folder each notebook whose name is free there, and reports what it did.
func (g Gallery) Write(folder string, report io.Writer) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("cannot write the gallery: %w", err)
	}
	for _, name := range g.Names() {
		path := filepath.Join(folder, name+extension)
		switch err := create(path, g.text(name)); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintln(report, "Kept your", path)
		case err != nil:
			return fmt.Errorf("cannot write the gallery: %w", err)
		default:
			fmt.Fprintln(report, "Wrote", path)
		}
	}
	return nil
}

func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // or half a notebook would be kept as the user's own
	}
	return err
}

// Offer writes the notebooks into the current folder if that is empty, and if JupyterLab
// would show it when given args. It returns args, with the tour added if that was written.
func (g Gallery) Offer(args []string, report io.Writer) []string {
	if !showsCurrentFolder(args) {
		return args
	}
	visible := func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }
	if entries, err := os.ReadDir("."); err != nil || slices.ContainsFunc(entries, visible) {
		fmt.Fprintln(report, `For the tour and more examples, run "kiln gallery FOLDER".`)
		return args
	}
	fmt.Fprintln(report, "This folder is empty, so here are the tour and the gallery.")
	if err := g.Write(".", report); err != nil {
		fmt.Fprintln(report, err) // JupyterLab is of use without them
		return args
	}
	return append([]string{"tour" + extension}, args...)
}

// showsCurrentFolder reports whether JupyterLab's arguments have no subcommand, no question and no path.
func showsCurrentFolder(args []string) bool {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return false
	}
	return !slices.ContainsFunc(args, func(arg string) bool {
		_, err := os.Stat(arg[strings.Index(arg, "=")+1:])
		return err == nil || slices.ContainsFunc(otherJobs, func(option string) bool { return strings.HasPrefix(arg, option) })
	})
}

// The options with which JupyterLab shows another folder, which may be written with a ~, or does not start.
var otherJobs = []string{"--notebook-dir", "--ServerApp.root_dir", "--version", "-h", "--help", "--show-config", "--generate-config"}
