package field

import (
	"embed"

	"github.com/kiln-nb/kiln/internal/erased"
)

// shell is what cells interpret.
//
//go:embed field.go
var shell []byte

// inlinedSource is what kernels inline. It is type-checked by itself, so these files import only math
// and math/bits, refer to nothing else in the package, and keep to what a kernel may do.
//
//go:embed vector.go matrix.go svd.go random.go
var inlinedSource embed.FS

func init() { erased.FieldShell, erased.FieldSource = shell, inlinedSource }
