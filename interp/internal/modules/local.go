package modules

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// A local is a module in a folder. Since a loaded package cannot be replaced,
// the module is built under a new path after each edit.
type local struct{ dir, as string }

const overlayFile = "overlay.json"

// actual returns the path under which a package is built.
func (s state) actual(pkg string) string {
	owner := ""
	for path := range s.locals {
		if within(pkg, path) && len(path) > len(owner) {
			owner = path
		}
	}
	return s.locals[owner].as + pkg[len(owner):]
}

func (s state) localAs(path string) local {
	for _, l := range s.locals {
		if l.as == path {
			return l
		}
	}
	return local{}
}

// findModule returns the module that holds an absolute folder, and its root.
func findModule(folder string) (file *modfile.File, root string, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, "", fmt.Errorf("there is no folder %s", folder)
	}
	for root = folder; ; root = filepath.Dir(root) {
		file, err = readGoMod(root)
		switch {
		case err == nil && file.Module == nil:
			return nil, "", fmt.Errorf("the go.mod in %s has no module line", root)
		case !errors.Is(err, fs.ErrNotExist):
			return file, root, err
		case root == filepath.Dir(root):
			return nil, "", fmt.Errorf("%s has no go.mod; run go mod init %s there", folder, filepath.Base(folder))
		}
	}
}

func (w *workspace) getLocal(target string) error {
	folder, err := filepath.Abs(strings.TrimSuffix(target, "/..."))
	if err != nil {
		return err
	}
	file, root, err := findModule(folder)
	if err != nil {
		return err
	}
	name := file.Module.Mod.Path
	if w.versions[name] != "" {
		return fmt.Errorf("this process already holds %s %s, and cannot hold another version", name, w.versions[name])
	}
	var packages []string
	if isLibrary(folder) {
		packages = append(packages, path.Join(name, filepath.ToSlash(folder[len(root):])))
	}
	for pkg := range w.imported {
		if within(pkg, name) && !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	loadAs := func(as string) error {
		if err := w.place(file, local{root, as}); err != nil || packages == nil {
			return err
		}
		return w.load(packages)
	}
	as, verb := name, "Got"
	if earlier, ok := w.locals[name]; ok {
		as = earlier.as
	}
	err = loadAs(as)
	if edited, ok := errors.AsType[editedError](err); ok && edited.folder == root {
		serial++
		verb, err = "Reloaded", loadAs(fmt.Sprint(name, "-edit", serial))
	}
	if err == nil {
		w.say("%s %s from %s.", verb, name, root)
	}
	return err
}

// isLibrary reports whether a folder holds a package that is not a program.
func isLibrary(folder string) bool {
	entries, _ := os.ReadDir(folder) // then nothing can be built from it
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		if !isSource(e.Name()) {
			return false
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, e.Name()), nil, parser.PackageClauseOnly)
		return err != nil || file.Name.Name != "main"
	})
}

func isSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// place has the workspace require a local module, and follow its replace directives.
func (w *workspace) place(own *modfile.File, l local) error {
	earlier := w.locals[own.Module.Mod.Path]
	w.locals[own.Module.Mod.Path] = l
	return w.editGoMod(func(file *modfile.File) error {
		_, major, _ := module.SplitPathVersion(l.as)
		version := module.ZeroPseudoVersion(module.PathMajorPrefix(major))
		err := errors.Join(file.DropRequire(earlier.as), file.AddRequire(l.as, version), file.AddReplace(l.as, "", l.dir, ""))
		for _, r := range own.Replace {
			to := r.New
			if to.Version == "" && !filepath.IsAbs(to.Path) {
				to.Path = filepath.Join(l.dir, to.Path)
			}
			if w.versions[r.Old.Path] == "" {
				err = errors.Join(err, file.AddReplace(r.Old.Path, r.Old.Version, to.Path, to.Version))
			}
		}
		return err
	})
}

// writeOverlay has local modules import edited ones, and themselves, under their new paths.
func (w *workspace) writeOverlay() error {
	w.overlay = map[string]string{}
	anyEdited := false
	for path, l := range w.locals {
		anyEdited = anyEdited || l.as != path
	}
	for _, l := range w.locals {
		err := filepath.WalkDir(l.dir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case !anyEdited:
				return fs.SkipAll
			case err != nil: // the toolchain reports it, if it matters
			case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(name) != l.dir:
				return fs.SkipDir
			case !entry.IsDir() && isSource(name):
				return w.renameImports(name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": w.overlay})
	return errors.Join(err, w.write(overlayFile, text))
}

func (w *workspace) renameImports(name string) error {
	text, _ := os.ReadFile(name) // the toolchain reports a bad file, if it matters
	file, _ := parser.ParseFile(token.NewFileSet(), name, string(text), parser.ImportsOnly)
	changed := false
	for _, spec := range slices.Backward(file.Imports) {
		if pkg, _ := strconv.Unquote(spec.Path.Value); w.actual(pkg) != pkg {
			start := int(spec.Path.Pos() - file.FileStart)
			text, changed = slices.Replace(text, start, start+len(spec.Path.Value), []byte(strconv.Quote(w.actual(pkg)))...), true
		}
	}
	if !changed {
		return nil
	}
	standIn := fmt.Sprint("overlay", len(w.overlay), ".txt")
	w.overlay[name] = w.path(standIn)
	return w.write(standIn, text)
}
