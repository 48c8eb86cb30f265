package source

import "go/token"

// Release takes a cell that will not run out of the set that it was parsed into.
func (c *Cell) Release(fset *token.FileSet) {
	for _, f := range c.files {
		fset.RemoveFile(f)
	}
	c.files = nil
}
