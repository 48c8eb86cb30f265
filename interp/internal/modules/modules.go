// Package modules makes third-party packages importable while Kiln runs.
//
// The Go toolchain builds them into a plugin, which shares the standard library
// and its types with the process. A process cannot unload a plugin, or hold two
// versions of a package, so what has been got belongs to the process and not to a session.
package modules

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/kiln-nb/kiln/interp/internal/lib"
)

// A state is what has been got. An operation works on a copy, and keeps it if it succeeds.
type state struct {
	goMod, goSum []byte
	locals       map[string]local  // by module path
	versions     map[string]string // of the modules whose code is in the process
	builds       map[string]string // the build ID of each loaded package
	imported     map[string]bool   // packages, as cells name them
}

var (
	mutex   sync.Mutex
	current state
	serial  int // numbers plugins and edits, whose paths must all differ
)

func (s state) clone() state {
	if s.goMod != nil {
		return state{s.goMod, s.goSum, maps.Clone(s.locals), maps.Clone(s.versions), maps.Clone(s.builds), maps.Clone(s.imported)}
	}
	s = state{[]byte("module kiln.invalid/notebook\n"), nil, map[string]local{}, map[string]string{}, map[string]string{}, map[string]bool{}}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			s.versions[dep.Path] = dep.Version
		}
	}
	return s
}

func within(pkg, module string) bool { return pkg == module || strings.HasPrefix(pkg, module+"/") }

// Get makes the packages of a module importable. The target is a module or a
// package, with or without a version, or a folder. If it is a package, it is built now.
func Get(ctx context.Context, target string) error {
	mutex.Lock()
	defer mutex.Unlock()
	return inWorkspace(ctx, os.Stdout, func(w *workspace) error {
		if modfile.IsDirectoryPath(target) {
			return w.getLocal(target)
		}
		return w.getRemote(target)
	})
}

// Provide builds those packages that belong to modules which have been got, and
// that cells cannot import yet. It calls imports only if a module has been got.
func Provide(ctx context.Context, imports func() []string, progress io.Writer) error {
	mutex.Lock()
	defer mutex.Unlock()
	if current.goMod == nil {
		return nil
	}
	file, err := modfile.Parse("go.mod", current.goMod, nil)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(imports(), func(pkg string) bool {
		return lib.Importable(pkg) || required(file, current.actual(pkg)) == nil
	})
	if len(missing) == 0 {
		return nil
	}
	return inWorkspace(ctx, progress, func(w *workspace) error { return w.load(missing) })
}

func (w *workspace) getRemote(target string) error {
	pkg, version, _ := strings.Cut(target, "@")
	if first, _, _ := strings.Cut(pkg, "/"); !strings.Contains(first, ".") {
		if lib.Importable(pkg) {
			return fmt.Errorf("%s is built into Kiln; import it", pkg)
		}
		return fmt.Errorf("%s is not a module path, such as gonum.org/v1/gonum; write a folder as ./%[1]s", pkg)
	}
	pkg = strings.TrimSuffix(pkg, "/...")
	if w.actual(pkg) != pkg || lib.BuiltIn(pkg) {
		return fmt.Errorf("%s is already here; import it", pkg)
	}
	if _, err := w.goCommand("get", target); err != nil {
		return err
	}
	file, err := w.readGoMod()
	if err != nil {
		return err
	}
	module := required(file, pkg)
	if module == nil {
		return fmt.Errorf("no module provides %s", pkg)
	}
	if held := w.versions[module.Path]; held != "" && held != module.Version {
		if version != "" && version != "latest" {
			return fmt.Errorf("this process already holds %s %s, and cannot hold another version; restart the kernel, unless Kiln itself uses the module", module.Path, held)
		}
		module.Version = held
	}
	// A module's root need not be a package.
	name, err := w.goCommand("list", "-e", "-find", "-mod=readonly", "-f", "{{.Name}}", pkg)
	if err != nil {
		return err
	}
	if name := strings.TrimSpace(string(name)); name != "" && name != "main" {
		if err := w.load([]string{pkg}); err != nil {
			return err
		}
	}
	w.say("Got %s %s. Import its packages to use them.", module.Path, module.Version)
	return nil
}

// An editedError says that a package differs from the one that is loaded under its path.
type editedError struct{ pkg, folder string }

func (e editedError) Error() string {
	if e.folder == "" {
		return e.pkg + " would now be built differently from the one that is loaded; restart the kernel"
	}
	return fmt.Sprintf("%s has been edited since it was loaded; run %%get %s again", e.pkg, e.folder)
}

// load builds packages, named as cells name them, and offers them to cells.
func (w *workspace) load(packages []string) error {
	var targets, names []string
	for _, pkg := range packages {
		if isInternal(pkg) {
			return errors.New("use of internal package " + pkg + " not allowed")
		}
		if targets = append(targets, w.actual(pkg)); !lib.Described(w.actual(pkg)) {
			names = append(names, path.Base(pkg))
		}
	}
	if names != nil {
		w.say("Building %s…", strings.Join(names, ", "))
	}
	listed, err := w.list(targets)
	if err != nil {
		return err
	}
	described, source, err := w.describe(targets, listed)
	if err != nil {
		return err
	}
	if described != nil {
		symbols, err := w.link(source)
		if err != nil {
			return err
		}
		for _, m := range described {
			m.Symbols = symbols[m.Path]
		}
		w.remember(listed)
	}
	aliases := map[string]string{}
	for i, pkg := range packages {
		w.imported[pkg], aliases[pkg] = true, targets[i]
	}
	lib.AddModules(described, aliases)
	return nil
}

// remember records what is now in the process, and so can no longer change.
func (w *workspace) remember(listed map[string]*listedPackage) {
	for _, p := range listed {
		if m := p.Module; m != nil {
			w.builds[p.ImportPath] = p.BuildID
			if m.Replace == nil {
				w.versions[m.Path] = m.Version
			}
		}
	}
}
