package ir

import (
	"reflect"
	"testing"
)

func TestDigestsDifferAsTextsDo(t *testing.T) {
	if fields := [...]int{numFields[Kernel](), numFields[Buffer](), numFields[Value]()}; fields != [...]int{7, 5, 9} {
		t.Fatalf("a Kernel, a Buffer and a Value have %v fields now; give Digest the new one", fields)
	}
	texts := map[Digest]string{}
	for variant := range 2 << 6 {
		bit := func(n int) int { return variant >> n & 1 }
		b := NewBuilder([]string{"a", "b"}[bit(0)])
		kind := []Kind{Int32, Int64}[bit(1)]
		buffers := []*Buffer{b.Argument(kind), b.Scratch(kind, 4+bit(2))}
		x := b.Load(b.Table(kind, []uint64{uint64(bit(3))}), b.Task())
		b.Store(buffers[bit(4)], b.Index(bit(5)), x)
		k := b.Kernel()
		if text, seen := texts[k.Digest()]; seen && text != k.String() {
			t.Errorf("one digest for\n%s\nand\n%v", text, k)
		}
		texts[k.Digest()] = k.String()
	}
	if len(texts) != 1<<6 {
		t.Errorf("%d digests for %d kernels, each written twice", len(texts), 1<<6)
	}
}

func numFields[T any]() int { return reflect.TypeFor[T]().NumField() }
