package chart

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

// A matrix has a series in each column.
type matrix struct {
	rows, columns int
	values        []float64
	transposed    bool // a column's values are together
	oneRow        bool // it had shape [1 N], and is taken as a column
}

// readMatrix ignores axes of length 1, and takes a vector as one column.
func readMatrix(name string, v any) (matrix, error) {
	a, err := array.Read(v)
	if err != nil {
		return matrix{}, fmt.Errorf("%s: %w", name, err)
	}
	switch shape := slices.DeleteFunc(slices.Clone(a.Shape), func(n int) bool { return n == 1 }); {
	case len(shape) < 2 || len(a.Values) == 0:
		return matrix{rows: len(a.Values), columns: 1, values: a.Values, oneRow: len(a.Shape) == 2 && a.Shape[0] == 1}, nil
	case len(shape) == 2:
		return matrix{rows: shape[0], columns: shape[1], values: a.Values}, nil
	}
	return matrix{}, fmt.Errorf("%s has shape %v, but must have one axis or two", name, a.Shape)
}

func (m matrix) column(j int) []float64 {
	switch {
	case m.columns == 1:
		return m.values
	case m.transposed:
		return m.values[j*m.rows:][:m.rows]
	}
	column := make([]float64, m.rows)
	for i := range column {
		column[i] = m.values[i*m.columns+j]
	}
	return column
}

// readNames returns nil unless v is a list of strings.
func readNames(v any) []string {
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Slice && r.Kind() != reflect.Array || r.Type().Elem().Kind() != reflect.String {
		return nil
	}
	names := make([]string, r.Len())
	for i := range names {
		names[i] = r.Index(i).String()
	}
	return names
}
