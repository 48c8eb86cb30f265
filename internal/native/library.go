// Package native finds, loads and calls shared libraries without cgo, and keeps Go's signal handlers from them.
package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// ErrNotFound means that no file of the library exists, rather than that one failed to load.
var ErrNotFound = errors.New("was not found")

// A Library is a loaded shared library. It is never unloaded, since its addresses are kept.
type Library struct {
	handle uintptr
	path   string
}

// Open loads the first of names, which are file names on this system, that it finds. It looks in the
// folders of KILN_LIBRARY_PATH, the system's own places, the active conda environment and that of
// "kiln lab", and last among the files that match the patterns in extra, from the highest name down.
// If KILN_LIBRARY_PATH ends with the entry "only", it looks nowhere else.
func Open(names []string, extra ...string) (*Library, error) {
	return OpenPreferring(nil, names, extra...)
}

// OpenPreferring is Open that looks in some folders straight after those of KILN_LIBRARY_PATH.
func OpenPreferring(folders, names []string, extra ...string) (*Library, error) {
	var broken error
	for _, path := range candidates(folders, names, extra) {
		if _, err := os.Stat(path); err != nil && filepath.IsAbs(path) {
			continue
		}
		var lib *Library
		var err error
		KeepSignals(func() { lib, err = Load(path) })
		if err == nil {
			return lib, nil
		}
		if broken == nil && filepath.IsAbs(path) {
			broken = err
		}
	}
	if broken != nil {
		return nil, broken
	}
	return nil, fmt.Errorf("%s %w", names[0], ErrNotFound)
}

// candidates returns absolute paths, and bare names for the system to look up.
func candidates(preferred, names, extra []string) []string {
	var paths []string
	lookIn := func(folder string) {
		if absolute, err := filepath.Abs(folder); err == nil && folder != "" {
			for _, name := range names {
				paths = append(paths, filepath.Join(absolute, name))
			}
		}
	}
	for _, folder := range filepath.SplitList(os.Getenv("KILN_LIBRARY_PATH")) {
		if folder == "only" {
			return paths
		}
		lookIn(folder)
	}
	for _, folder := range preferred {
		lookIn(folder)
	}
	paths = append(paths, names...)
	lookIn(condaLibraries(os.Getenv("CONDA_PREFIX")))
	if cache, err := os.UserCacheDir(); err == nil {
		lookIn(condaLibraries(filepath.Join(cache, "kiln-lab")))
	}
	for _, pattern := range extra {
		matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		for _, match := range slices.Backward(matches) {
			if info, err := os.Stat(match); err == nil && info.IsDir() {
				lookIn(match)
			} else {
				paths = append(paths, match)
			}
		}
	}
	return paths
}

func condaLibraries(prefix string) string {
	switch {
	case prefix == "":
		return ""
	case runtime.GOOS == "windows":
		return filepath.Join(prefix, "Library", "bin")
	}
	return filepath.Join(prefix, "lib")
}

// Load loads the library at path, and keeps its symbols from all others.
func Load(path string) (*Library, error) {
	handle, err := load(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %s", path, strings.TrimPrefix(err.Error(), path+": "))
	}
	return &Library{handle: handle, path: path}, nil
}

// Path returns the file that l came from, or its bare name if the system found it.
func (l *Library) Path() string { return l.path }

// Symbol returns the address of a function or a variable.
func (l *Library) Symbol(name string) (uintptr, error) {
	address, err := symbol(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("%s has no %s", l.path, name)
	}
	return address, nil
}

// Bind looks up each symbol.
func (l *Library) Bind(symbols map[string]*uintptr) (err error) {
	for name, address := range symbols {
		if *address, err = l.Symbol(name); err != nil {
			return err
		}
	}
	return nil
}

// Pointer returns an address in memory that Go does not own as a pointer.
func Pointer[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// String copies the C string at p, which Go must not own. Null gives "".
func String(p uintptr) string {
	if p == 0 {
		return ""
	}
	n := uintptr(0)
	for *Pointer[byte](p + n) != 0 {
		n++
	}
	return string(unsafe.Slice(Pointer[byte](p), n))
}

// CString returns a copy of s that ends with a zero byte. The garbage collector owns it.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }
