// Memory, calls, faults and the ways out of a compiled loop.
package main

import (
	"fmt"
	"runtime"
)

type vec struct{ x, y float64 }

func (v vec) add(w vec) vec { return vec{v.x + w.x, v.y + w.y} }
func (v *vec) scale(k float64) {
	v.x *= k
	v.y *= k
}

type body struct {
	name  string
	at    vec
	alive bool
	trail [3]int8
	next  *body
}

func hotBodies(bodies []body) (sum vec, letters int) {
	for i, b := range bodies {
		v := b.at.add(vec{1, float64(i)})
		v.scale(2)
		bodies[i].at, bodies[i].alive, bodies[i].trail[i%3] = v, !b.alive, b.trail[(i+1)%3]+1
		sum, letters = sum.add(v), letters+len(b.name)+int(b.name[1:][0])
		for p := b.next; p != nil; p = p.next {
			letters++
		}
	}
	return
}

func hotSort(s []int) {
	if len(s) < 2 {
		return
	}
	n := 0
	for i := range s {
		if s[i] < s[len(s)-1] {
			s[i], s[n] = s[n], s[i]
			n++
		}
	}
	s[n], s[len(s)-1] = s[len(s)-1], s[n]
	hotSort(s[:n])
	hotSort(s[n+1:])
}

func hotEven(n int) bool { return n == 0 || odd(n-1) }
func odd(n int) bool     { return n != 0 && hotEven(n-1) }

func hotLocalArrays(n int) (total int) {
	for i := range n {
		var counts [200]int
		counts[i%200] = i
		copy(counts[1:], counts[:100])
		copy(counts[:50], counts[2:])
		clear(counts[90:])
		for j := range counts {
			total += j * counts[j]
		}
	}
	return total
}

var count, other int

func bump(p *int) { *p += 10 }

// The variable is changed under its own name, by a callee and through a pointer.
func hotAliases(p *int) {
	for i := range 10 {
		count += i
		bump(&count)
		other += count
		*p *= 2
		other += count
	}
}

func hotSwaps(a, b [][]int32, turns int) ([][]int32, []int32) {
	for range turns {
		for i := range a {
			for j := range a[i] {
				b[i][j] = a[i][(j+1)%len(a[i])] + 1
			}
		}
		a, b = b, a
	}
	return a, b[0][1:2:3]
}

func hotJumps(n int) (steps int) {
outer:
	for i := 0; ; i++ {
		for j := range n {
			switch {
			case i*j > 50:
				break outer
			case j > i:
				continue outer
			case j == 3:
				goto skipped
			}
			steps += 100
		skipped:
			steps++
		}
	}
	return steps
}

func hotFault(which, i int, s []int, p *body, text string) int {
	var array [4]int
	switch which {
	case 0:
		return s[i]
	case 1:
		return s[uint(i)]
	case 2:
		return len(s[i:])
	case 3:
		return len(s[1:2:i])
	case 4:
		return len(array[:i])
	case 5:
		return len(text[2:i])
	case 6:
		return int(p.trail[0])
	case 7:
		return 5 / (i + 1)
	case 8:
		return 5 << i
	case 9:
		return [3]int{1, 2, 3}[i]
	}
	panic("no such fault")
}

// The turns before a fault have had their effects, and the function recovers.
func partly(s []int) (done int) {
	defer func() { fmt.Println(recover(), done, s) }()
	for i := 0; ; i++ {
		s[i] = i + 1
		done++
	}
}

var table [100]vec

// These loops leave the compiled code for some turns, with slices, structs and a closure's variables live.
func leaving() {
	a, b, total := []int{1, 2}, []int{3, 4, 5}, 0
	add := func(n int) { total += n }
	var kept []*int
	for i := range 20 {
		a, b = b, a
		a[0] += len(b)
		add(a[0])
		if i%7 == 0 {
			fmt.Println(i, a, b, total)
			a, kept = append([]int{i}, a...), append(kept, &total)
			runtime.GC()
		}
	}
	for i := range 10 {
		v := vec{float64(i), 1}
		if v.x++; i%4 == 0 {
			fmt.Println(v)
		}
		table[i] = v
	}
	sum := 0.0
	for i, v := range table { // a copy
		table[99-i].x++
		sum += v.x
	}
	var addresses [3]*int
	for i := range 3 {
		addresses[i] = &i
	}
	fmt.Println(a, b, *kept[0], sum, *addresses[0], *addresses[2])
}

var pile []vec

// Appends are compiled until the slice must grow. Effects before one must not be repeated when it does.
func hotAppends(n int) (primes []int16, counted, seen []int) {
	composite := make([]bool, n)
	for i := 2; i < n; i++ {
		if !composite[i] {
			primes = append(primes, int16(i))
			for j := i * i; j < n; j += i {
				composite[j] = true
			}
		}
	}
	for i := range n {
		pile = append(pile, vec{float64(i), 1}, vec{2, 3})
		if count++; i%3 == 0 {
			pile = pile[:len(pile)-1]
		}
	}
	for range n {
		count++
		counted = append(counted, count)
	}
	for i := range n {
		seen = append(seen, len(seen)+i)
	}
	return
}

// An append that must grow comes after one that has overwritten what the turn read.
func hotPushes(n int) (stack, popped []int, cells [2][]vec) {
	stack, cells = []int{1}, [2][]vec{{{1, 1}}, {{5, 5}}}
	for i := 0; i < n; i++ {
		top := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], top+1)
		popped = append(popped, top)
	}
	for i := 0; i < n; i++ {
		from := cells[i/3%2]
		pile = append(from[:0], vec{from[0].x + 1, from[0].y})
	}
	return
}

// After a collection, only the closure mentions its variable.
func collected() (last int) {
	total := 0
	add := func(n int) int { total += n; return total }
	runtime.GC()
	for i := range 5 {
		last = add(i)
	}
	return last
}

func main() {
	fmt.Println(hotAppends(40))
	fmt.Println(pile)
	fmt.Println(hotPushes(20))
	fmt.Println(collected())
	last := &body{name: "last"}
	bodies := []body{{name: "sun", at: vec{1, 2}, next: &body{next: last}}, {name: "moon", trail: [3]int8{1, 2, 127}}}
	fmt.Println(hotBodies(bodies))
	fmt.Println(bodies[0].at, bodies[1])
	s := []int{5, 3, 9, 1, 1, 8, -2, 7}
	hotSort(s)
	hotAliases(&count)
	fmt.Println(s, hotEven(100001), hotLocalArrays(300), count, other, hotJumps(20))
	fmt.Println(hotSwaps([][]int32{{1, 2, 3}, {4}}, [][]int32{{0, 0, 0}, {0}}, 5))
	for which := range 11 {
		for _, i := range []int{-1, 1, 9} {
			func() {
				defer func() {
					r := recover()
					_, isRuntime := r.(runtime.Error)
					fmt.Println(which, i, r, isRuntime)
				}()
				fmt.Println(hotFault(which, i, s[:3:5], nil, "text"))
			}()
		}
	}
	partly(make([]int, 4))
	leaving()
}
