package sql

import (
	"database/sql/driver"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

type Null[T any] struct {
	V     T
	Valid bool
}

func (n *Null[T]) Scan(value any) error {
	if n.Valid = value != nil; n.Valid {
		return core.ScanInto(&n.V, value)
	}
	*n = Null[T]{}
	return nil
}

func (n Null[T]) Value() (value driver.Value, err error) {
	if n.Valid {
		value, err = core.NullValue(n.V)
	}
	return value, err
}
