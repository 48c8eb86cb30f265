package interp

import (
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/export"
)

// Export returns the source of a Go program that does what running the cells in a new session
// would, and warnings about any way in which it may print something else. It runs nothing.
func Export(cells []cell.Source) (program []byte, warnings []string, err error) {
	p, err := export.Write(cells, forEffect)
	return p.Source, p.Warnings, err
}
