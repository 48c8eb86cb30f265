package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"
)

type Number interface{ ~int | ~float64 }
type Metres float64

func Sum[T Number](values ...T) (total T) {
	for _, v := range values {
		total += v
	}
	return total / 1
}

type Pair[K comparable, V any] struct {
	Key   K
	Value V
}

func (p Pair[K, V]) String() string { return fmt.Sprintf("%v=%v", p.Key, p.Value) }

type Tree[T cmp.Ordered] struct {
	left, right *Tree[T]
	value       T
}

func (t *Tree[T]) Add(v T) *Tree[T] {
	switch {
	case t == nil:
		return &Tree[T]{value: v}
	case v < t.value:
		t.left = t.left.Add(v)
	default:
		t.right = t.right.Add(v)
	}
	return t
}

func (t *Tree[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) { t.walk(yield) }
}

func (t *Tree[T]) walk(yield func(T) bool) bool {
	return t == nil || t.left.walk(yield) && yield(t.value) && t.right.walk(yield)
}

func show(s []int) { fmt.Println(s, s == nil, s[:cap(s)]) }

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

func editing() {
	fresh := func() []int { return append(make([]int, 0, 7), 1, 1, 2, 3, 3) }
	show(slices.Insert(fresh(), 1, 8, 9))
	show(slices.Insert(fresh(), 5, 7, 8, 9))
	show(slices.Replace(fresh(), 1, 4, 9))
	show(slices.Replace(fresh(), 0, 1, 6, 7, 8, 9))
	s := fresh()
	show(slices.Insert(s, 1, s[2:4]...))
	show(slices.Delete(fresh(), 1, 3))
	show(slices.DeleteFunc(fresh(), func(n int) bool { return n%2 == 1 }))
	show(slices.Compact(fresh()))
	show(slices.Clip(fresh()))
	show(slices.Clone([]int(nil)))
	show(slices.Grow(fresh(), 3))
	show(slices.Concat(fresh(), nil, []int{4}))
	show(slices.Concat[[]int]())
	show(slices.Repeat([]int{1, 2}, 3))
	show(slices.Repeat([]int{1, 2}, 0))
	try(func() { _ = slices.Delete(fresh(), 2, 6) })
	try(func() { _ = slices.Insert(fresh(), 6, 1) })
	try(func() { slices.Min([]int{}) })
}

func ordering() {
	r := rand.New(rand.NewPCG(1, 2))
	var pairs []Pair[int, int]
	for i := range 60 {
		pairs = append(pairs, Pair[int, int]{r.IntN(4), i})
	}
	byKey := func(a, b Pair[int, int]) int { return cmp.Compare(a.Key, b.Key) }
	fmt.Println(slices.SortedFunc(slices.Values(pairs), byKey), slices.SortedStableFunc(slices.Values(pairs), byKey))
	fmt.Println(slices.MinFunc(pairs, byKey), slices.MaxFunc(pairs, byKey), slices.IsSortedFunc(pairs, byKey))
	m := []Metres{2, Metres(math.NaN()), -1}
	fmt.Println(slices.Max(m), slices.Contains(m, m[1]), slices.Index(m, -1), slices.Equal(m, m), slices.Compare(m, m[:2]))
	slices.Sort(m)
	fmt.Println(slices.BinarySearch(m, 2))
	fmt.Println(slices.IsSorted(m), cmp.Or("", "b", "c"), slices.Collect(slices.Chunk(m, 2)))
	slices.Reverse(m)
	fmt.Println(maps.Collect(slices.Backward(m)), maps.Collect(slices.All(m[:1])))
}

func main() {
	editing()
	ordering()
	fmt.Printf("%v %T %T %v\n", Sum(Metres(1), 2.5), Sum[int], Pair[string, Metres]{}, []Pair[string, bool]{{"on", true}})
	var tree *Tree[string]
	for word := range strings.FieldsSeq("pear fig apple kiwi") {
		tree = tree.Add(word)
	}
	next, stop := iter.Pull(tree.All())
	fmt.Println(next())
	stop()
	fmt.Println(next())
	try(func() {
		next, _ := iter.Pull(func(func(int) bool) { panic("in a pulled sequence") })
		next()
	})

	ages := map[string]int{"a": 1, "b": 2, "c": 3}
	some := maps.Clone(ages)
	maps.DeleteFunc(some, func(_ string, n int) bool { return n == 2 })
	fmt.Println(some, maps.Equal(ages, some), slices.Sorted(maps.Keys(ages)), slices.Sorted(maps.Values(some)))
	maps.Copy(some, ages)
	fmt.Println(maps.Equal(ages, some))

	_, err := os.Open("/no/such/file")
	pathError, ok := errors.AsType[*fs.PathError](err)
	var p atomic.Pointer[Metres]
	once := sync.OnceValue(func() int { fmt.Print("once "); return 3 })
	fmt.Println(pathError.Op, ok, p.CompareAndSwap(nil, new(Metres(2))), *p.Load(), once()+once())
	fmt.Println(reflect.TypeFor[error](), unique.Make("a") == unique.Make("a"), rand.N(time.Duration(1)))
}
