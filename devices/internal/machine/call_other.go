//go:build !linux || !amd64

package machine

import "github.com/kiln-nb/kiln/internal/native"

func (c *call) make() int32 { return int32(native.Call(c[0], c[1:]...)) }
