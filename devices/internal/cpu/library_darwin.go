package cpu

import "github.com/kiln-nb/kiln/internal/native"

// prepareLoader has nothing to do, since the maths library is part of the C library.
func prepareLoader() error { return nil }

func openLibrary(path string, _ []byte) (*native.Library, error) { return native.Load(path) }
