package formats

import (
	"bytes"
	"testing"
)

func FuzzReadIDX(f *testing.F) {
	f.Add([]byte("\x00\x00\x0d\x01\x00\x00\x00\x01abcd"))
	f.Add([]byte("\x00\x00\x08\x02\x00\x00\x00\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := ReadIDX(bytes.NewReader(file), 1<<40)
		if err != nil {
			return
		}
		want := a.Kind.Size()
		for _, length := range a.Shape {
			want *= length
		}
		if len(a.Elements) != want || len(file) != 4+4*len(a.Shape)+want {
			t.Errorf("%d bytes gave %d bytes of %v %v", len(file), len(a.Elements), a.Kind, a.Shape)
		}
	})
}
