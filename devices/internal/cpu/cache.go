package cpu

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/kiln-nb/kiln/devices/internal/native"
	"github.com/kiln-nb/kiln/internal/cprint"
)

// A cache keeps compiled kernels between sessions. A library is named by the hash of its
// contents, so a damaged one is never loaded. Each kernel has a small entry, under its
// source and compiler, that names its library. Any failure here is only a miss.
type cache struct {
	folder   string // empty if there is none to be had
	identity string // of the compiler and its flags
	loading  sync.Mutex
	loaded   map[string]library
}

func openCache(identity string) *cache {
	return &cache{identity: identity, folder: native.CacheFolder("cpu"), loaded: map[string]library{}}
}

func (c *cache) key(source string) string { return c.identity + source }

// find returns the address of the function that source alone defines, or zero.
func (c *cache) find(source, symbol string) uintptr {
	name, ok := native.Recall(c.key(source))
	if !ok || c.folder == "" {
		return 0
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	lib, ok := c.loaded[string(name)]
	if !ok {
		path := filepath.Join(c.folder, string(name)+".so")
		contents, err := os.ReadFile(path)
		if err != nil || native.Digest(contents) != string(name) {
			return 0
		}
		if lib, err = openLibrary(path); err != nil {
			return 0
		}
		c.loaded[string(name)] = lib
	}
	address, _ := lib.symbol(symbol) // zero if it is not there
	return address
}

// store moves the library at path into the cache.
func (c *cache) store(functions []cprint.Function, path string) {
	contents, err := os.ReadFile(path)
	if c.folder == "" || err != nil {
		return
	}
	name := native.Digest(contents)
	if os.Rename(path, filepath.Join(c.folder, name+".so")) != nil {
		return
	}
	for _, f := range functions {
		native.Remember(c.key(cprint.Unit(f)), []byte(name))
	}
}
