package interp

import (
	"fmt"
	"runtime"
	"testing"
)

// This file's name puts it first: collections are ten times as dear once the other tests have declared their types.

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestReplacedValuesAreFreed(t *testing.T) {
	for name, code := range map[string]string{
		"same type":     "big := make([]byte, 16<<20) // %d",
		"another type":  "big := new([16<<20 + %d]byte)\nfunc size() int { return len(big[:]) }\nsize()",
		"closure":       "f := func(b []byte) func() int { return func() int { return len(b) + %d } }(make([]byte, 16<<20))",
		"result":        "struct{ p **[]byte }{new(new(make([]byte, 16<<20+%d)))}",
		"loop":          "for range 4 { b := make([]byte, 16<<20); b[%d] = 1 }",
		"with a type":   "type B struct{ f%d []byte }\nfunc (b B) Len() int { return len(b.f%[1]d) }\nb := B{make([]byte, 16<<20)}\nb.Len()",
		"with a method": "type B struct{ f%d int }\nbig := make([]byte, 16<<20)\nfunc (B) Len() int { return len(big) }",
		"generic":       "big := make([]byte, 16<<20+%d)\nfunc size[T any]() int { return len(big) }\nsize[int]()",
		"failed":        "func() { b := make([]byte, 16<<20); defer func() { recover() }(); panic(b[%d:]) }()",
	} {
		s := newSession(t)
		mustRun(t, s, fmt.Sprintf(code, 0))
		before := liveMegabytes()
		for i := range 10 {
			mustRun(t, s, fmt.Sprintf(code, i+1))
		}
		if grown := liveMegabytes() - before; grown > 8 {
			t.Errorf("%s: memory grew by %.0f MB", name, grown)
		}
		runtime.KeepAlive(s)
	}
}
