package cpu

import (
	"sync"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/native"
)

// A cache keeps compiled kernels between sessions. A library is named by the hash of its
// contents, so a damaged one is never loaded. Each kernel has a small entry, under its
// source and compiler, that names its library. Any failure here is only a miss.
type cache struct {
	identity string // of the compiler and its flags
	loading  sync.Mutex
	loaded   map[string]*native.Library
}

func openCache(identity string) *cache {
	return &cache{identity: identity, loaded: map[string]*native.Library{}}
}

func (c *cache) key(source string) string { return c.identity + source }

// find returns the address of the function that source alone defines, or zero.
func (c *cache) find(source, symbol string) uintptr {
	digest, ok := diskcache.Recall(c.key(source))
	if !ok {
		return 0
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	lib, ok := c.loaded[string(digest)]
	if !ok {
		path, contents, ok := diskcache.RecallLibrary(string(digest))
		if !ok {
			return 0
		}
		var err error
		if lib, err = openLibrary(path, contents); err != nil {
			return 0
		}
		c.loaded[string(digest)] = lib
	}
	address, _ := lib.Symbol(symbol) // zero if it is not there
	return address
}

// store keeps a library that has the functions.
func (c *cache) store(functions []cprint.Function, contents []byte) {
	digest := diskcache.RememberLibrary(contents)
	for _, f := range functions {
		diskcache.Remember(c.key(cprint.Unit(f)), []byte(digest))
	}
}
