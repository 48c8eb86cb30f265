package array

import (
	"reflect"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/fields/untyped"
)

// StorageOf returns what is behind a field or a pack, or nil if v is neither.
// It goes by their form, since a cell's instances of Field are types that no compiled code knows.
func StorageOf(v any) *storage.Field {
	r := reflect.Indirect(reflect.ValueOf(v))
	if r.Kind() != reflect.Struct || r.NumField() != 1 || r.Field(0).Type() != reflect.TypeFor[*untyped.Field]() {
		return nil
	}
	return (*storage.Field)(r.Field(0).UnsafePointer())
}
