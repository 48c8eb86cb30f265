// When a statement reads a variable that one of its own calls changes. The language leaves that open, and programs rely on what gc does.
package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
)

type node struct{ left, right, depth int }

type tree struct{ nodes []node }

// build stores into a slice that the call on the right has moved.
func (t *tree) build(depth int) int {
	at := len(t.nodes)
	t.nodes = append(t.nodes, node{depth: depth})
	if depth > 0 {
		t.nodes[at].left = t.build(depth - 1)
		t.nodes[at].right = t.build(depth - 1)
	}
	return at
}

func decode(text string) (m map[string]int, err error) {
	return m, json.Unmarshal([]byte(text), &m)
}

func parse[T any](text string) (T, error) {
	var v T
	return v, json.Unmarshal([]byte(text), &v)
}

var n int

func next() int { n++; return n }

func both() (int, int) { return next(), next() }

func same(x int) int { return x }

func pair(a, b int) [2]int { return [2]int{a, b} }

var initial = pair(n, next())

type counter struct{ n int }

func (c *counter) next() int     { c.n++; return c.n }
func (c counter) plus(x int) int { return c.n + x }

type outer struct{ *counter }

func operands() {
	fmt.Println(initial, n, next(), n, next(), n)
	fmt.Println(n+next(), -n*next(), float64(n)/float64(next()), fmt.Sprint(n)+fmt.Sprint(next()))
	fmt.Println(same(n), pair(n, next()), pair(same(n), next()), next())
	a, b := n, next()
	fmt.Println(a, b)
	var c, d = n, next()
	fmt.Println(c, d)
	n = n + next()
	n += next()
	if n == next() {
		fmt.Println("equal")
	}
	switch n - next() {
	case n - next():
		fmt.Println("both zero")
	}
	before := n
	next()
	fmt.Println(before, n)
	defer fmt.Println(n, next())
	fmt.Println(n == before+1, n > 0 && next() > 0)
}

func literals() {
	fmt.Println([]int{n, next()}, [2]int{n, next()}, node{n, next(), n}, &node{left: n}, next())
	fmt.Println([]node{{left: n}, {left: next()}}, [][]int{{n}, {next()}}, next())
	fmt.Println(map[int]int{n: next(), -1: n, -2: next()})
	fmt.Println(same((&node{left: n}).left), same([]int{n}[0]), slices.Max([]int{n}), next())
	fmt.Println(counter{n}, byte(n), -n, [1]string{fmt.Sprint(n)}, next())
	list := []*node{{left: n}, {left: next(), right: n}}
	fmt.Println(*list[0], *list[1])
	p := &node{left: n}
	p.right = next()
	fmt.Println(*p)
}

func places() {
	s, i, m := []int{1, 2, 3}, 0, map[string]int{"k": 1}
	grow := func() int { s = append(s[:len(s):len(s)], 9); return len(s) }
	step := func() int { i++; m["k"]++; return i }
	s = append(s, grow())
	s[0] = grow()
	s[1] += grow()
	s[i] = step()
	fmt.Println(s, len(s), s[:2], s[i], m["k"], grow(), step())
	s[i], s[0] = both()
	fresh := func() int { m = map[string]int{}; return 7 }
	m["new"] = fresh()
	fmt.Println(s, m, s[0], copy(s, []int{-1}))

	var c counter
	o, text := outer{&c}, "a"
	longer := func() string { text += "b"; return "!" }
	fmt.Println(c, c.n, o.n, c.plus(c.next()), text+longer(), []byte(text), text, longer(), c.next())

	f := same
	swap := func() int { f = func(x int) int { return -x }; return 1 }
	fmt.Println(f(swap()))

	done, got := make(chan int), 0
	go func() { got = 5; done <- 1 }()
	fmt.Println(got + <-done)
}

func faults() {
	defer func() { fmt.Println(recover(), n) }()
	var none []int
	_ = none[2] + next()
}

// A comparison is made before a collection, though only a later branch uses it.
func collected(p *int, e error) {
	had := p != nil
	runtime.GC()
	if had {
		fmt.Println("had a pointer")
	}
	failed := e != nil
	runtime.GC()
	if failed {
		fmt.Println("had an error")
	}
}

func main() {
	var t tree
	t.build(2)
	fmt.Println(t)
	fmt.Println(decode(`{"a": 1}`))
	fmt.Println(parse[[]float64]("[1.5]"))
	fmt.Println(parse[struct{ A, B int }](`{"B": 2}`))
	operands()
	literals()
	places()
	faults()
	collected(new(int), fmt.Errorf("failed"))
}
