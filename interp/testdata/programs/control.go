package main

import (
	"fmt"
	"math/cmplx"
	"sync"
	"time"
	"unsafe"
)

var (
	first  = trace("first", second+1)
	second = trace("second", 1)
	unset  int
)

func trace(name string, v int) int { fmt.Print(name, " "); return v }
func init()                        { fmt.Println("init", first, unset); unset++ }
func init()                        { fmt.Println("init again") }

func pairs(yield func(int, string) bool) {
	defer fmt.Print("done ")
	_ = yield(0, "a") && yield(1, "b") && yield(2, "c")
}

func find(want string) (at int) {
	for i, s := range pairs {
		defer func() { at += 10 }()
		if s == want {
			return i
		}
	}
	return -1
}

func loops() {
outer:
	for i := range pairs {
		for j := range 3 {
			switch {
			case j == 1:
				continue outer
			case i == 2:
				break outer
			default:
				fmt.Print(i, j, " ")
				fallthrough
			case false:
				fmt.Print("fell ")
			}
		}
	}
	a, b, c := 1, 2, 3
again:
	if a, b, c = b, c, a; a != 1 {
		fmt.Print(a, b, c, " ")
		goto again
	}
	x, y := []int{1}, []int{2}
	for range 3 {
		x, y = y, x
	}
	for i, r := range "a\xffé世" {
		fmt.Print(i, r, " ")
	}
	var key any
	for key = range map[int]bool{4: true} {
	}
	fmt.Println(x, y, key, find("b"))
}

func values() {
	type point struct{ xy [2]int }
	p := point{[2]int{1, 2}}
	q, boxed := p, any(p)
	for i, v := range p.xy {
		p.xy[1] = 9 + i + v
	}
	s := []int{0, 1, 2, 3}
	t := append(s[:1:2], 7)
	u := append(t, 8)
	u[0] = 5
	fmt.Println(p, q, boxed, s, t, u, cap(u), copy(s[1:], s), s, s[4:] == nil, []int(nil)[:0] == nil)
	m := map[string][]byte{}
	m["k"] = append(m["k"], "text"...)
	fmt.Println(m, string(m["k"]), []rune("é"), string(rune(len(m)+64)), *(*[2]int)(s), min(s[0], 3, -1), max("a", "b"))
	z := complex(float32(len(s)), 3)
	fmt.Println(z*z, z/2i, real(z), imag(z), cmplx.Abs(complex128(z)), z == 4+3i)
	fmt.Println(unsafe.String(unsafe.SliceData(m["k"]), 2), unsafe.Slice((*int)(unsafe.Add(unsafe.Pointer(&s[0]), 8)), 2))
}

func channels() {
	jobs, results := make(chan int), make(chan string, 8)
	var wg sync.WaitGroup
	wg.Go(func() {
		for n := range jobs {
			results <- fmt.Sprint(n * n)
		}
		close(results)
	})
	var never chan int
	for n := 0; n < 3; {
		select {
		case jobs <- n:
			n++
		case <-never:
		case <-time.After(time.Minute):
		}
	}
	close(jobs)
	wg.Wait()
	for open := true; open; {
		var s string
		select {
		case s, open = <-results:
			fmt.Printf("%q %v %d ", s, open, len(results))
		default:
			fmt.Print("empty")
		}
	}
	select {
	case never <- 1:
	default:
		fmt.Println("default")
	}
}

func main() {
	loops()
	values()
	channels()
}
