// The standard library's generic code, at its edges.
package main

import (
	"cmp"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing/quick"
	"time"
	_ "time/tzdata"
	"unique"
	"unsafe"
	"weak"
)

type Item struct{ Key, Order int }
type Items []Item
type Code int

func (c Code) Error() string                { return fmt.Sprint("code ", int(c)) }
func (c Code) Value() (driver.Value, error) { return int64(c) * 2, nil }

type Meddler struct{}

func (Meddler) Error() string { return "meddler" }
func (Meddler) As(target any) bool {
	*target.(*Code) = 9
	return false
}

func try(name string, f func() any) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println(name, "panics:", r)
		}
	}()
	fmt.Println(name, f())
}

// sink moves a slice to the heap, where capacities do not depend on the compiler.
var sink []int

// edit shows what an edit returns, and what it does to the array beneath.
func edit(name string, n, capacity int, f func(s []int) []int) {
	try(name, func() any {
		sink = make([]int, capacity)
		for i := range sink {
			sink[i] = i + 1
		}
		whole := sink
		sink = f(whole[:n])
		return []any{sink, cap(sink), sink == nil, whole}
	})
}

func edits() {
	for _, capacity := range []int{4, 7} {
		for i := -1; i <= 5; i++ {
			for j := -1; j <= 5; j++ {
				name := fmt.Sprint(capacity, i, j)
				edit("Delete "+name, 4, capacity, func(s []int) []int { return slices.Delete(s, i, j) })
				edit("Insert "+name, 4, capacity, func(s []int) []int { return slices.Insert(s, i, s[:max(j, 0)]...) })
				for n := range 4 {
					edit("Replace "+name, 4, capacity, func(s []int) []int { return slices.Replace(s, i, j, s[4-n:]...) })
				}
			}
			edit("Grow", 4, capacity, func(s []int) []int { return slices.Grow(s, i) })
			edit("Repeat", 3, capacity, func(s []int) []int { return slices.Repeat(s, i) })
			edit("DeleteFunc", 4, capacity, func(s []int) []int { return slices.DeleteFunc(s, func(e int) bool { return e%3 == i }) })
			edit("CompactFunc", 4, capacity, func(s []int) []int { return slices.CompactFunc(s, func(a, b int) bool { return a-b == 1 && a != i }) })
			try("Chunk", func() any { return slices.Collect(slices.Chunk([]int{1, 2, 3}, i)) })
		}
	}
	for n := range 6 {
		edit("Clone", n, 7, slices.Clone)
		edit("Clip", n, 7, slices.Clip)
		edit("Concat", n, 7, func(s []int) []int { return slices.Concat(s, nil, s) })
	}
	try("overflow", func() any { return slices.Repeat([]int{1, 2}, math.MaxInt) })
	try("overflow", func() any { return len(slices.Concat(make([]struct{}, math.MaxInt), make([]struct{}, 1))) })
	fmt.Println(slices.Clone(Items(nil)) == nil, slices.Repeat(Items(nil), 0) == nil, slices.Sorted(slices.Values([]int{})) == nil)
}

func orders() {
	random := rand.New(rand.NewPCG(1, 2))
	byKey := func(a, b Item) int { return cmp.Compare(a.Key, b.Key) }
	for _, n := range []int{0, 5, 13, 60, 300} {
		var items Items
		for i := range n {
			items = append(items, Item{random.IntN(5), i})
		}
		try("extremes", func() any { return []any{slices.MinFunc(items, byKey), slices.MaxFunc(items, byKey)} })
		fmt.Println(slices.SortedStableFunc(slices.Values(items), byKey))
		slices.SortFunc(items, byKey)
		fmt.Println(items, slices.IsSortedFunc(items, byKey))
		fmt.Println(slices.BinarySearchFunc(items, Item{Key: 3}, byKey))
	}
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	floats := []float64{0, negativeZero, nan, 1, nan, negativeZero, math.Inf(-1)}
	fmt.Println(slices.Min(floats), slices.Max(floats), slices.Min(floats[:2]), slices.Max(floats[:2]), slices.Equal(floats, floats), slices.Compare(floats, floats), slices.Index(floats, nan))
	slices.Sort(floats)
	fmt.Println(floats, slices.IsSorted(floats), cmp.Or(negativeZero, 0), cmp.Or(0, nan), cmp.Less(nan, nan))
	fmt.Println(slices.BinarySearch(floats, nan))
	fmt.Println(slices.Compact(floats), floats)
	try("Max", func() any { return slices.Max([]string{}) })
	try("Contains", func() any { return slices.Contains([]any{[]int{}}, any([]int{})) })
	m := map[float64]int{nan: 1, 2: 3}
	fmt.Println(maps.Equal(m, m), len(maps.Clone(m)), maps.Clone(map[int]int(nil)) == nil)
	try("Copy", func() any { maps.Copy(map[float64]int(nil), m); return nil })
}

func pulls() {
	next, stop := iter.Pull(func(yield func(Item) bool) {
		defer fmt.Println("unwound")
		fmt.Println(yield(Item{1, 2}), yield(Item{3, 4}))
	})
	fmt.Println(next())
	fmt.Println(next())
	stop()
	stop()
	fmt.Println(next())
	failing, _ := iter.Pull2(func(func(int, Code) bool) { panic(Code(3)) })
	try("Pull2", func() any { failing(); return nil })
	fmt.Println(failing())
	once := sync.OnceValues(func() (int, error) { fmt.Println("once"); panic(Code(4)) })
	try("OnceValues", func() any { once(); return nil })
	try("OnceValues", func() any { once(); return nil })
}

func pointers() {
	var p atomic.Pointer[Item]
	fmt.Printf("%T %+v %d\n", &p, &p, unsafe.Sizeof(p))
	item := &Item{1, 2}
	fmt.Println(p.CompareAndSwap(nil, item), p.CompareAndSwap(nil, item), p.Swap(nil), p.Load())
	w := weak.Make(item)
	var boxed interface{ Value() *Item } = w
	runtime.GC()
	fmt.Printf("%T %v %v %v %v\n", w, boxed.Value(), w == weak.Make(item), weak.Make[int](nil).Value(), map[any]int{w: 1}[boxed])
	fmt.Println(reflect.ValueOf(w).Method(0).Call(nil)[0])
	try("AddCleanup", func() any { return runtime.AddCleanup(item, func(*Item) {}, item) })
	try("AddCleanup", func() any { return runtime.AddCleanup((*Item)(nil), func(int) {}, 1) })
	freed := make(chan string, 2)
	gone := func() weak.Pointer[[64]int] {
		big := new([64]int)
		runtime.AddCleanup(big, func(s string) { freed <- s }, "stopped").Stop()
		runtime.AddCleanup(big, func(s string) { freed <- s }, "freed")
		return weak.Make(big)
	}()
	for len(freed) == 0 {
		runtime.GC()
	}
	fmt.Println(<-freed, gone.Value() == nil)
	a, b := unique.Make(Item{1, 2}), unique.Make(*item)
	fmt.Printf("%T %v %v %v %v\n", a, a == b, b.Value(), unique.Make[any](nil).Value(), unique.Make(math.NaN()) == unique.Make(math.NaN()))
}

func others() {
	fmt.Println(errors.AsType[Code](errors.Join(errors.New("x"), fmt.Errorf("%w", Code(2)))))
	fmt.Println(errors.AsType[Code](Meddler{}))
	fmt.Println(errors.AsType[error](nil))
	try("TypeAssert", func() any { v, _ := reflect.TypeAssert[int](reflect.Value{}); return v })
	try("TypeAssert", func() any { v, _ := reflect.TypeAssert[int](reflect.ValueOf(struct{ x int }{}).Field(0)); return v })
	fmt.Println(reflect.TypeAssert[error](reflect.ValueOf(Code(1))))
	fmt.Println(reflect.TypeFor[error](), reflect.TypeFor[iter.Seq[Item]](), rand.N(Code(1)))
	try("N", func() any { return rand.N(time.Duration(0)) })

	var null sql.Null[Code]
	for _, value := range []any{"12", 1.5, nil} {
		fmt.Println(sql.Scanner(&null).Scan(value), null)
		fmt.Println(null.Value())
	}
	seed := maphash.MakeSeed()
	var h maphash.Hash
	empty := h.Sum64()
	maphash.WriteComparable(&h, Item{})
	fmt.Println(maphash.Comparable(seed, Item{1, 2}) == maphash.Comparable(seed, Item{1, 2}), maphash.Comparable(seed, "a") == maphash.Comparable(seed, "b"), h.Sum64() == empty)
	secret, _ := hkdf.Extract(sha256.New, []byte("secret"), nil)
	fmt.Println(hkdf.Expand(sha256.New, secret, "info", 8))
	fmt.Println(hkdf.Key(sha256.New, []byte("secret"), nil, "info", 1<<20))
	fmt.Println(pbkdf2.Key(sha256.New, "password", []byte("salt"), 3, 8))
	fmt.Println(quick.Check(func(items Items) bool { return slices.Equal(items, slices.Clone(items)) }, nil))
	fmt.Println(time.LoadLocation("Asia/Tokyo"))
}

func main() {
	edits()
	orders()
	pulls()
	pointers()
	others()
}
