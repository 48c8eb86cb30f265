// Calls to and from compiled code in each way that values travel, and the steps that stand for several instructions.
package main

import (
	"container/heap"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/bits"
	"math/cmplx"
	"net/netip"
	"runtime/debug"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

func try(name string, f func()) {
	defer func() { fmt.Println(name, recover()) }()
	f()
}

func toCompiled() {
	fmt.Println(bits.Reverse8(3), bits.RotateLeft16(0x8001, -1), utf16.IsSurrogate(-1), math.Float32bits(-1.5), math.Nextafter32(1, 2))
	fmt.Println(math.Ldexp(1.5, -3), math.FMA(2, 3, 4), cmplx.Pow(1+2i, 2-1i), strconv.FormatComplex(1.5-2i, 'g', -1, 64))
	fmt.Println(math.Frexp(48))
	fmt.Println(strings.Cut("key=value", "="))
	fmt.Println(strconv.ParseInt("-300", 10, 8))
	fmt.Println(color.RGBToYCbCr(250, 3, 128))
	fmt.Println(color.NRGBA{255, 1, 128, 77}.RGBA())
	fmt.Println(image.Rect(0, 1, 8, 9).Intersect(image.Rect(-4, 4, 5, 20)))
	when := time.Date(2020, 2, 29, 1, 2, 3, 4, time.UTC)
	fmt.Println(when.AddDate(1, 0, 0).Sub(when))
	fmt.Println(netip.AddrFrom4([4]byte{192, 0, 2, 1}).As4(), strings.Replace("aaa", "a", "bc", 2))

	var grey color.Color = color.Gray{9}
	var canvas image.Image = image.NewGray(image.Rect(1, 2, 3, 4))
	fmt.Println(grey.RGBA())
	fmt.Println(canvas.Bounds(), canvas.At(1, 2))
	for _, f := range []func(string) string{strings.ToUpper, strings.NewReplacer("a", "o").Replace, func(s string) string { return s + s }, nil} {
		try("dynamic", func() { fmt.Println(f("banana")) })
	}
}

// Results must survive a collection that starts while they are in registers.
func whileCollecting() {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	var kept []string
	for i := range 300 {
		_, after, _ := strings.Cut(strings.Repeat(strconv.Itoa(i)+" ", 2000), " ")
		kept = append(kept, after)
	}
	for i, s := range kept {
		if strings.Count(s, strconv.Itoa(i)+" ") != 1999 {
			fmt.Println("lost", i)
		}
	}
}

type Job struct {
	name string
	rank int
}

type Queue []Job

func (q Queue) Len() int           { return len(q) }
func (q Queue) Less(i, j int) bool { return q[i].rank < q[j].rank }
func (q Queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *Queue) Push(x any)        { *q = append(*q, x.(Job)) }
func (q *Queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

type Label struct{ text *string }

func (l Label) String() string { return "<" + *l.text + ">" }

type Level int8

func (l Level) Error() string { return "level " + strconv.Itoa(int(l)) }

func fromCompiled() {
	q := new(Queue)
	for i, name := range strings.Fields("a b c d e f g") {
		heap.Push(q, Job{name, i * 5 % 7})
	}
	fmt.Println(heap.Pop(q), heap.Pop(q), *q)
	sort.Sort(sort.Reverse(*q))
	fmt.Println(*q)
	slices.SortStableFunc(*q, func(a, b Job) int { return a.rank%2 - b.rank%2 })
	fmt.Println(*q, slices.IsSortedFunc(*q, func(a, b Job) int { return a.rank - b.rank }))
	words := strings.FieldsFunc(strings.Map(func(r rune) rune { return unicode.ToUpper(r) }, "é,b;a"), func(r rune) bool { return r < 'A' })
	slices.SortFunc(words, strings.Compare)
	fmt.Println(words, sort.Search(100, func(i int) bool { return i*i > 50 }))
	level := Level(-3)
	fmt.Println(Label{&words[0]}, &Label{&words[1]}, (*Label)(nil), level, &level)
	try("comparison", func() { slices.SortFunc(words, func(a, b string) int { return int(a[7]) }) })
	try("method", func() { heap.Push(q, 1) })
}

type Point struct {
	x, y  int16
	inner struct{ tags [3]string }
	next  *Point
}

// fresh would show what an earlier call left in its frame.
func fresh(n int) (p Point, counts [4]int) {
	var local Point
	local.inner.tags[n%3] += "x"
	counts[n%4]++
	if n > 0 {
		deeper, _ := fresh(n - 1)
		local.x = deeper.x + 1
	}
	return local, counts
}

func places() {
	for n := range 4 {
		fmt.Println(fresh(n))
	}
	points := []Point{{x: 1}, {y: 2}}
	var none *Point
	var array *[2]Point
	try("field", func() { points[1].next.inner.tags[0] = "a" })
	try("nil", func() { _ = fmt.Sprint(none.inner.tags[1]) })
	try("array", func() { array[1].y++ })
	for _, i := range []int{1, 2, -1} {
		try("element", func() { points[i].y += 5; fmt.Println(points[uint8(i)].y, "ab"[i]) })
	}
	var e error
	var m map[string]int
	fmt.Println(none == nil, nil != e, m == nil, points != nil, &points[0] == &points[1], points[0].next == none, e == error(Level(0)))
}

func containers() {
	type Big [20]int
	counts, sums, bigs, keyed := map[string]uint8{}, map[int64]float32{}, map[int]Big{}, map[any]complex128{}
	for i := range 40 {
		counts[strconv.Itoa(i%3)] -= 100
		sums[int64(i%2-1)] += 0.1
		bigs[i%2] = Big{19: bigs[i%2][19] + i}
		keyed[[]any{1, "1", 1.0}[i%3]] += 1i
	}
	missing, ok := bigs[7]
	fmt.Println(counts, sums, bigs, keyed[1], keyed["1"], missing, ok)
	nans := map[float64]int{}
	nans[math.NaN()]++
	nans[math.NaN()]++
	fmt.Println(nans)
	try("nil map", func() { map[string]int(nil)["a"]++ })
	try("unhashable", func() { keyed[[]int{}]++ })
	counts["after"]++

	var jobs []Job
	var empty []struct{}
	for i := range 5 {
		jobs, empty = append(jobs, Job{"j", i}), append(empty, struct{}{})
	}
	shared := append(jobs[:1], Job{"k", 9})
	fmt.Println(jobs, shared, len(empty), append([]any(nil), nil), counts["after"])
}

func main() {
	toCompiled()
	whileCollecting()
	fromCompiled()
	places()
	containers()
}
