package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"plugin"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/kiln-nb/kiln/interp/internal/child"
)

// A workspace is a temporary module in which the toolchain works.
type workspace struct {
	state
	ctx        context.Context
	progress   io.Writer
	dir        string
	env, flags []string          // those with which Kiln was built
	overlay    map[string]string // the files that stand in for others
}

func inWorkspace(ctx context.Context, progress io.Writer, work func(*workspace) error) (err error) {
	w := &workspace{state: current.clone(), ctx: ctx, progress: progress}
	if w.dir, err = os.MkdirTemp("", "kiln-get"); err != nil {
		return err
	}
	defer os.RemoveAll(w.dir) //nolint:errcheck // it is temporary
	if err := w.prepare(); err != nil {
		return err
	}
	if err := work(w); err != nil {
		return err
	}
	if w.goMod, err = os.ReadFile(w.path("go.mod")); err != nil {
		return err
	}
	if w.goSum, err = os.ReadFile(w.path("go.sum")); err == nil {
		current = w.state
	}
	return err
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name string, text []byte) error {
	return os.WriteFile(w.path(name), text, 0o600)
}

func (w *workspace) say(format string, args ...any) {
	_, _ = fmt.Fprintf(w.progress, format+"\n", args...)
}

// prepare checks that the toolchain can build what this process can load.
func (w *workspace) prepare() error {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" && runtime.GOOS != "freebsd" {
		return fmt.Errorf("%%get loads modules as Go plugins, which %s does not have", runtime.GOOS)
	}
	if err := w.adoptSettings(); err != nil {
		return err
	}
	release := strings.FieldsFunc(runtime.Version(), func(r rune) bool { return r == ' ' || r == '-' })[0]
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("%%get needs the Go toolchain, %s, and there is no go command on PATH; install it from https://go.dev/dl", release)
	}
	if err := errors.Join(w.write("go.mod", w.goMod), w.write("go.sum", w.goSum)); err != nil {
		return err
	}
	err := w.editGoMod(func(file *modfile.File) (err error) {
		for path, version := range w.versions {
			err = errors.Join(err, file.AddReplace(path, "", path, version))
		}
		return errors.Join(err, file.AddGoStmt(strings.TrimPrefix(release, "go")))
	})
	if err != nil {
		return err
	}
	found, err := w.goCommand("env", "GOVERSION", "CC")
	if err != nil {
		return fmt.Errorf("%%get needs the Go toolchain that built Kiln, %s: %w", release, err)
	}
	version, compiler, _ := strings.Cut(string(found), "\n")
	if version != runtime.Version() {
		return fmt.Errorf("%%get needs the Go toolchain that built Kiln, %s, and found %s; run %%env GOTOOLCHAIN=%[1]s to have go fetch it", release, version)
	}
	compiler, _, _ = strings.Cut(strings.TrimSpace(compiler), " ")
	if _, err := exec.LookPath(compiler); err != nil {
		return fmt.Errorf("%%get needs a C compiler to link modules, and %s is not on PATH", compiler)
	}
	return nil
}

// adoptSettings copies the settings of Kiln's own build, since shared packages must come out the same.
func (w *workspace) adoptSettings() error {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("%get needs the build information that this Kiln lacks")
	}
	w.env = append(os.Environ(), "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod -buildvcs=false", "GIT_TERMINAL_PROMPT=0")
	w.flags = []string{"-buildmode=plugin"}
	for _, s := range info.Settings {
		switch {
		case s.Key == "CGO_ENABLED" && s.Value == "0":
			return errors.New("%get needs a Kiln that was built with cgo, and this one was built with CGO_ENABLED=0")
		case s.Key == "-race" || s.Key == "-trimpath" || s.Key == "-tags" || s.Key == "-gcflags":
			w.flags = append(w.flags, s.Key+"="+s.Value)
		case strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_") && s.Value != "":
			w.env = append(w.env, s.Key+"="+s.Value)
		}
	}
	return nil
}

func (w *workspace) goCommand(args ...string) ([]byte, error) {
	cmd := child.Command(w.ctx, "go", args...)
	cmd.Dir, cmd.Env = w.dir, append(w.env, "PWD="+w.dir, "GOTMPDIR="+w.dir)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		text := regexp.MustCompile(`(?m)^(go: (downloading|finding) |# ).*\n`).ReplaceAllString(string(exit.Stderr), "")
		text = regexp.MustCompile(`(?m)^\.\./\S+\.go:`).ReplaceAllStringFunc(text, w.path)
		for standIn, file := range w.overlay {
			text = strings.ReplaceAll(text, file, standIn)
		}
		err = errors.New(cmp.Or(strings.TrimSpace(text), "go "+args[0]+": "+exit.Error()))
	}
	return output, err
}

// build runs a go command that compiles.
func (w *workspace) build(command string, args ...string) ([]byte, error) {
	all := append([]string{command, "-overlay=" + w.path(overlayFile)}, w.flags...)
	return w.goCommand(append(all, args...)...)
}

func readGoMod(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(name, text, nil)
}

func (w *workspace) readGoMod() (*modfile.File, error) { return readGoMod(w.dir) }

func (w *workspace) editGoMod(edit func(*modfile.File) error) error {
	file, err := w.readGoMod()
	if err != nil {
		return err
	}
	if err := edit(file); err != nil {
		return err
	}
	file.Cleanup()
	return w.write("go.mod", modfile.Format(file.Syntax))
}

// required returns the module that would provide pkg, or nil.
func required(file *modfile.File, pkg string) (found *module.Version) {
	for _, r := range file.Require {
		if within(pkg, r.Mod.Path) && (found == nil || len(r.Mod.Path) > len(found.Path)) {
			found = &r.Mod
		}
	}
	return found
}

type listedPackage struct {
	ImportPath, Name, Dir string
	Export, BuildID       string
	GoFiles               []string
	Module                *listedModule // nil in the standard library
}

type listedModule struct {
	Path, Version string
	Replace       *listedModule
}

// list compiles packages, and returns them and all that they import, by path.
func (w *workspace) list(targets []string) (map[string]*listedPackage, error) {
	if err := w.writeOverlay(); err != nil {
		return nil, err
	}
	output, err := w.build("list", append([]string{"-deps", "-export", "-json=ImportPath,Name,Dir,Export,BuildID,GoFiles,Module", "--"}, targets...)...)
	if err != nil {
		return nil, err
	}
	listed, behind, ahead := map[string]*listedPackage{}, map[string]string{}, map[string]string{}
	var edited error
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		p := new(listedPackage)
		if err := decoder.Decode(p); err != nil {
			return nil, err
		}
		if listed[p.ImportPath] = p; p.Module == nil {
			continue
		}
		if id := w.builds[p.ImportPath]; id != "" && id != p.BuildID && edited == nil {
			edited = editedError{p.ImportPath, w.localAs(p.Module.Path).dir}
		}
		switch held := w.versions[p.Module.Path]; {
		case held == "" || held == p.Module.Version:
		case semver.Compare(p.Module.Version, held) < 0:
			behind[p.Module.Path] = held
		case w.builds[p.ImportPath] == "":
			ahead[p.Module.Path] = held
		}
	}
	if len(behind) == 0 {
		for path, held := range ahead {
			w.say("Using %s %s, which this process already holds, although a later version is asked for.", path, held)
		}
		return listed, edited
	}
	// With -trimpath the version that is required, and not its replacement, goes into the code.
	err = w.editGoMod(func(file *modfile.File) (err error) {
		for path, held := range behind {
			err = errors.Join(err, file.AddRequire(path, held))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return w.list(targets)
}

// link builds and loads a plugin, and returns its symbols by package.
func (w *workspace) link(source []byte) (symbols map[string][]any, err error) {
	serial++
	name := fmt.Sprint("plugin", serial)
	if err := errors.Join(os.Mkdir(w.path(name), 0o700), w.write(name+"/main.go", source)); err != nil {
		return nil, err
	}
	if _, err := w.build("build", "-ldflags=-w", "-o", name+".so", "./"+name); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a package panicked while it was initialised: %v; restart the kernel before getting it again", cause)
		}
	}()
	opened, err := plugin.Open(w.path(name + ".so"))
	if err != nil {
		return nil, fmt.Errorf("%w\n\tA module must be built with the same sources and flags as Kiln. Installing Kiln with this machine's go command ensures that", err)
	}
	table, err := opened.Lookup("Symbols")
	if err != nil {
		return nil, err
	}
	return *table.(*map[string][]any), nil
}
