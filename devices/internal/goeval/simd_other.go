//go:build !amd64

package goeval

import "github.com/kiln-nb/kiln/internal/ir"

func accelerated(*ir.Value, *register, *register, *register, *register) step { return nil }
