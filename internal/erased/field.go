package erased

import "io/fs"

// FieldSource holds the Go files of tensor/field that kernels inline: vectors, matrices and random
// numbers. They type-check by themselves. Package field sets it.
var FieldSource fs.FS

// FieldShell is the source of package field's generic code, which cells interpret. That package sets it.
var FieldShell []byte
