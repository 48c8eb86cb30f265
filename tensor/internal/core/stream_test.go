package core

import (
	"bytes"
	"testing"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

func TestPartsMakeTheWhole(t *testing.T) {
	d := DefaultDevice()
	for _, v := range []Value{Random(d, graph.Normal, 5, 6), Arange(d, ir.Int16, 30).Reshape(5, 6).T().WithLanes(5)} {
		var parts bytes.Buffer
		if n, err := v.writeParts(&parts, 7); err != nil || int(n) != parts.Len() || !bytes.Equal(parts.Bytes(), v.Bytes()) {
			t.Errorf("wrote %d bytes, %v: %v, want %v", n, err, parts.Bytes(), v.Bytes())
		}
	}
}
