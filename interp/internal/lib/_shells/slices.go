package slices

import (
	"cmp"
	"iter"
	"sort"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

func All[Slice ~[]E, E any](s Slice) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); i++ {
		}
	}
}

func Backward[Slice ~[]E, E any](s Slice) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for n := len(s); n > 0 && yield(n-1, s[n-1]); n-- {
		}
	}
}

func Values[Slice ~[]E, E any](s Slice) iter.Seq[E] {
	return func(yield func(E) bool) {
		for i := 0; i < len(s) && yield(s[i]); i++ {
		}
	}
}

func Chunk[Slice ~[]E, E any](s Slice, n int) iter.Seq[Slice] {
	if n <= 0 {
		panic("cannot be less than 1")
	}
	return func(yield func(Slice) bool) {
		for rest := s; len(rest) > 0; {
			size := min(n, len(rest))
			if !yield(rest[:size:size]) {
				break
			}
			rest = rest[size:]
		}
	}
}

func AppendSeq[Slice ~[]E, E any](s Slice, seq iter.Seq[E]) Slice {
	seq(func(e E) bool {
		s = append(s, e)
		return true
	})
	return s
}

func Collect[E any](seq iter.Seq[E]) []E { return AppendSeq[[]E](nil, seq) }

func Sorted[E cmp.Ordered](seq iter.Seq[E]) []E {
	all := Collect(seq)
	core.Sort(all)
	return all
}

func SortedFunc[E any](seq iter.Seq[E], cmp func(E, E) int) []E {
	all := Collect(seq)
	SortFunc(all, cmp)
	return all
}

func SortedStableFunc[E any](seq iter.Seq[E], cmp func(E, E) int) []E {
	all := Collect(seq)
	SortStableFunc(all, cmp)
	return all
}

func Sort[S ~[]E, E cmp.Ordered](x S) { core.Sort([]E(x)) }

func ascending[E any](x []E, cmp func(a, b E) int) func(i, j int) bool {
	if less := core.Less(x, cmp); less != nil { // it saves an interpreted call for each comparison
		return less
	}
	return func(i, j int) bool { return cmp(x[i], x[j]) < 0 }
}

// Package sort has the same algorithm, so equal elements end up in the same order.
func SortFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.Slice([]E(x), ascending([]E(x), cmp))
}

func SortStableFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.SliceStable([]E(x), ascending([]E(x), cmp))
}

func IsSorted[S ~[]E, E cmp.Ordered](x S) bool { return IsSortedFunc(x, cmp.Compare[E]) }

func IsSortedFunc[S ~[]E, E any](x S, cmp func(a, b E) int) bool {
	return sort.SliceIsSorted([]E(x), ascending([]E(x), cmp))
}

func BinarySearch[S ~[]E, E cmp.Ordered](x S, target E) (int, bool) {
	return BinarySearchFunc(x, target, cmp.Compare[E])
}

func BinarySearchFunc[S ~[]E, E, T any](x S, target T, cmp func(E, T) int) (int, bool) {
	at := sort.Search(len(x), func(i int) bool { return cmp(x[i], target) >= 0 })
	return at, at < len(x) && cmp(x[at], target) == 0
}

func first[E any](s []E, caller string) E {
	if len(s) == 0 {
		panic("slices." + caller + ": empty list")
	}
	return s[0]
}

func Min[S ~[]E, E cmp.Ordered](x S) E {
	best := first(x, "Min")
	for _, e := range x {
		best = min(best, e)
	}
	return best
}

func Max[S ~[]E, E cmp.Ordered](x S) E {
	best := first(x, "Max")
	for _, e := range x {
		best = max(best, e)
	}
	return best
}

func MinFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	best := first(x, "MinFunc")
	for _, e := range x[1:] {
		if cmp(e, best) < 0 {
			best = e
		}
	}
	return best
}

func MaxFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	best := first(x, "MaxFunc")
	for _, e := range x[1:] {
		if cmp(e, best) > 0 {
			best = e
		}
	}
	return best
}

func Equal[S ~[]E, E comparable](s1, s2 S) bool {
	return EqualFunc(s1, s2, func(a, b E) bool { return a == b })
}

func EqualFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, eq func(E1, E2) bool) bool {
	same := len(s1) == len(s2)
	for i := 0; same && i < len(s1); i++ {
		same = eq(s1[i], s2[i])
	}
	return same
}

func Compare[S ~[]E, E cmp.Ordered](s1, s2 S) int { return CompareFunc(s1, s2, cmp.Compare[E]) }

func CompareFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, compare func(E1, E2) int) int {
	for i := range min(len(s1), len(s2)) {
		if order := compare(s1[i], s2[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(s1), len(s2))
}

func Index[S ~[]E, E comparable](s S, v E) int {
	for at, e := range s {
		if e == v {
			return at
		}
	}
	return -1
}

func IndexFunc[S ~[]E, E any](s S, f func(E) bool) int {
	for at, e := range s {
		if f(e) {
			return at
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, v E) bool         { return Index(s, v) != -1 }
func ContainsFunc[S ~[]E, E any](s S, f func(E) bool) bool { return IndexFunc(s, f) != -1 }

func Clip[S ~[]E, E any](s S) S {
	n := len(s)
	return s[:n:n]
}

func Clone[S ~[]E, E any](s S) (fresh S) {
	if s != nil {
		fresh = append(S{}, s...)
	}
	return fresh
}

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	if missing := n - (cap(s) - len(s)); missing > 0 {
		return append(s[:cap(s)], make(S, missing)...)[:len(s)]
	}
	return s
}

func Concat[S ~[]E, E any](slices ...S) S {
	total := 0
	for _, part := range slices {
		if total += len(part); total < 0 {
			panic("len out of range")
		}
	}
	all := Grow(S(nil), total)
	for _, part := range slices {
		all = append(all, part...)
	}
	return all
}

func Repeat[S ~[]E, E any](x S, count int) S {
	if count < 0 {
		panic("cannot be negative")
	}
	total := len(x) * count
	if count > 0 && total/count != len(x) {
		panic("the result of (len(x) * count) overflows")
	}
	all := append(make(S, 0, total), x[:min(len(x), total)]...)
	for len(all) < total {
		all = append(all, all[:min(len(all), total-len(all))]...)
	}
	return all
}

func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		mirror := len(s) - 1 - i
		s[i], s[mirror] = s[mirror], s[i]
	}
}

// shorten zeroes what it cuts off, so that the collector can free it.
func shorten[S ~[]E, E any](s S, n int) S {
	clear(s[n:])
	return s[:n]
}

func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:]
	return Replace(s, i, i, v...)
}

func Delete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)]
	return shorten(s, i+copy(s[i:], s[j:]))
}

func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	_ = s[i:j]
	v, tail := Clone(v), s[j:] // v may overlap s
	n := i + len(v) + len(tail)
	out := Grow(s[:i], n-i)[:n]
	copy(out[i+len(v):], tail)
	copy(out[i:], v)
	if n < len(s) {
		return shorten(s, n)
	}
	return out
}

func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for _, e := range s {
		if !del(e) {
			s[kept] = e
			kept++
		}
	}
	return shorten(s, kept)
}

func Compact[S ~[]E, E comparable](s S) S { return CompactFunc(s, func(a, b E) bool { return a == b }) }

func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	kept := 0
	var previous E
	for i, e := range s {
		if i == 0 || !eq(e, previous) {
			s[kept] = e
			kept++
		}
		previous = e
	}
	return shorten(s, kept)
}
