package tensor

import "github.com/kiln-nb/kiln/internal/erased"

func Values[T any](t *Tensor) []T { return erased.TensorValues(t, []T(nil)).([]T) }
