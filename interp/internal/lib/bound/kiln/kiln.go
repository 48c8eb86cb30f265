// Package kiln describes Kiln's own packages to cells. Each has a generated file.
package kiln

import "github.com/kiln-nb/kiln/interp/internal/lib/bound"

//go:generate go run ../../gen kiln

// Packages is filled by the generated files.
var Packages []bound.Package
