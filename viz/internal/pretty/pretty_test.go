package pretty

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

type node struct {
	Value int
	next  *node
}

func TestAgreesWithFmt(t *testing.T) {
	for _, v := range []any{
		nil, 42, 1.5, float32(0.1), 2i, true, "a <b>\n", []byte("hi"), [2][]int{{1}, nil}, []any{nil, "x"},
		map[int]string{10: "a", 9: "b", -1: "c"}, map[[2]int]bool{{2, 1}: true, {1, 2}: false}, map[string]int(nil),
		map[[2]int]int{{10, 1}: 1, {2, 1}: 2, {-1, 0}: 3, {-2, 0}: 4}, map[node]int{{Value: 10}: 1, {Value: 9}: 2}, map[any]int{10: 1, 9: 2, nil: 3},
		map[bool]int{true: 1, false: 2}, map[complex128]uint{10i: 1, 9i: 2}, map[uint]int{10: 1, 9: 2}, map[float64]int{math.NaN(): 1, -1: 2},
		node{Value: 1}, &node{Value: 2}, (*node)(nil), errors.New("failed"), []time.Duration{time.Second},
		struct{ Err error }{errors.New("inner")},
	} {
		if got, want := Sprint(v), fmt.Sprintf("%+v", v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPointersAndCycles(t *testing.T) {
	ring := &node{1, &node{Value: 2}}
	ring.next.next = ring
	list, table := []any{1, nil}, map[string]any{}
	list[1], table["self"] = list, table
	shared := &node{Value: 3}
	for want, v := range map[string]any{
		"&{Value:1 next:&{Value:2 next:<cycle>}}": ring,
		"[1 <cycle>]":       list,
		"map[self:<cycle>]": table,
		"[&{Value:3 next:<nil>} &{Value:3 next:<nil>}]": []*node{shared, shared},
		"func(string) string":                           strings.ToUpper,
	} {
		if got := Sprint(v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLargeValuesAreCutAndSaySo(t *testing.T) {
	long, table := make([]int, 1_000_000), map[int]int{}
	long[len(long)-1] = 7
	var chain *node
	for i := range 50_000 {
		table[i], chain = i, &node{i, chain}
	}
	var tree any = 1
	for range 15 {
		tree = []any{tree, tree, tree, tree, tree, tree, tree, tree}
	}
	for want, v := range map[string]any{
		"0 …(999,900 more)… 0 0 7]":    long,
		" 98:98 99:99 …(49,900 more)]": table,
		"…}}":                          chain,
		"cut short":                    tree,
		"é… (cut short":                strings.Repeat("é", 1<<20),
	} {
		if got := Sprint(v); !strings.Contains(got, want) || len(got) > maxBytes+100 {
			t.Errorf("%d bytes, want %q in …%s", len(got), want, got[max(0, len(got)-200):])
		}
	}
}
