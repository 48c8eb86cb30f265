package cpu

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"

	"github.com/kiln-nb/kiln/internal/cprint"
)

// A cache keeps compiled kernels between sessions. A library is named by the hash of its
// contents, so a damaged one is never loaded. Each kernel has a small file, named by the hash
// of its source and compiler, that names its library. Any failure here is only a miss.
type cache struct {
	folder   string // empty if there is none to be had
	identity string // of the compiler and its flags
	loaded   sync.Map
}

func openCache(identity string) *cache {
	c := &cache{identity: identity}
	root := os.Getenv("KILN_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return c
		}
		root = filepath.Join(user, "kiln")
	}
	// The path must outlast a change of directory, and only its owner may put code there.
	if folder, err := filepath.Abs(filepath.Join(root, "cpu")); err == nil && os.MkdirAll(folder, 0o700) == nil {
		c.folder = folder
	}
	return c
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func (c *cache) entry(f cprint.Function) string {
	return filepath.Join(c.folder, digest([]byte(c.identity+cprint.Unit(f)))+".kernel")
}

// find returns the address of f, or zero.
func (c *cache) find(f cprint.Function) uintptr {
	if c.folder == "" {
		return 0
	}
	name, err := os.ReadFile(c.entry(f))
	if err != nil {
		return 0
	}
	lib, ok := c.loaded.Load(string(name))
	if !ok {
		path := filepath.Join(c.folder, string(name)+".so")
		if contents, err := os.ReadFile(path); err != nil || digest(contents) != string(name) {
			return 0
		}
		if lib, err = openLibrary(path); err != nil {
			return 0
		}
		c.loaded.Store(string(name), lib)
	}
	address, _ := lib.(library).symbol(f.Symbol) // zero if it is not there
	return address
}

// store moves the library at path into the cache.
func (c *cache) store(functions []cprint.Function, path string) {
	contents, err := os.ReadFile(path)
	if c.folder == "" || err != nil {
		return
	}
	name := digest(contents)
	if os.Rename(path, filepath.Join(c.folder, name+".so")) != nil {
		return
	}
	for _, f := range functions {
		_ = os.WriteFile(c.entry(f), []byte(name), 0o600) // half an entry names no library
	}
}
