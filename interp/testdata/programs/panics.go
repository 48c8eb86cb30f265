package main

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
)

func try(f func()) {
	defer func() {
		r := recover()
		_, isRuntime := r.(runtime.Error)
		fmt.Println(r, isRuntime)
	}()
	f()
}

type T struct {
	pad [1 << 13]byte
	n   int
}

func (T) M() {}

type I interface{ M() }

func named() (n int, err error) {
	defer func() { n, err = n+1, fmt.Errorf("wrapped %v", recover()) }()
	n = 4
	panic(errors.New("inner"))
}

func unnamed() int {
	defer func() { recover() }()
	defer panic("late")
	return 7
}

func indirect() { fmt.Println("too deep:", recover()) }

type rescuer struct{ name string }

func (r rescuer) rescue() { fmt.Println(r.name, recover()) }

func faults() {
	s, i, minus, zero := make([]int, 2, 4), 5, -1, 0
	var a [3]int
	var p *T
	var m map[string]int
	var f func()
	var e error
	var c chan int
	try(func() { _ = s[i] })
	try(func() { s[minus] = 1 })
	try(func() { _ = s[uint64(minus)] })
	try(func() { _ = "abc"[i] })
	try(func() { _ = a[i] })
	try(func() { _ = s[:i] })
	try(func() { _ = s[3:] })
	try(func() { _ = s[1:2:i] })
	try(func() { _ = a[:i] })
	try(func() { _ = "abc"[i:] })
	try(func() { _ = [3]int(s) })
	try(func() { _ = make([]int, minus) })
	try(func() { _ = make([]int, i, zero) })
	try(func() { _ = make(chan int, minus) })
	try(func() { _ = i / zero })
	try(func() { _ = i % zero })
	try(func() { _ = 1 << minus })
	try(func() { p.n = 1 })
	try(func() { m["k"] = 1 })
	try(func() { f() })
	try(func() { defer f(); fmt.Print("first ") })
	try(func() { _ = e.Error() })
	try(func() { []I{p}[zero].M() })
	try(func() { close(c) })
	try(func() { c = make(chan int); close(c); c <- 1 })
	try(func() { _ = map[any]int{s: 1} })
	try(func() { _ = any(s) == any(s) })
	try(func() { _ = any(i).(string) })
	try(func() { _ = any(i).(I) })
	try(func() { _ = any(nil).(I) })
	try(func() { _ = e.(*runtime.PanicNilError) })
	try(func() { panic(nil) })
}

func main() {
	faults()
	fmt.Println(named())
	fmt.Println(unnamed())
	try(func() { defer func() { indirect() }(); panic("kept") })
	try(func() { defer func() { panic("second") }(); panic("first") })
	try(func() { defer func() { panic(fmt.Sprint("again ", recover())) }(); panic("first") })
	try(func() { defer func() { try(func() { panic("inner") }) }(); panic("outer") })
	try(func() { defer recover(); panic("not recovered") })
	try(func() { defer func() { defer recover() }(); panic("recovered") })
	try(func() { defer rescuer{"method"}.rescue(); panic(1) })
	try(func() { f := rescuer{"value"}.rescue; defer f(); panic(2) })
	try(func() { defer interface{ rescue() }(&rescuer{"interface"}).rescue(); panic(3) })
	try(func() { new(sync.Once).Do(func() { panic("through compiled code") }) })
	try(func() {
		m, c := map[int]int{1: 1}, make(chan int)
		defer func() { _, open := <-c; fmt.Print(m, open, " ") }()
		defer delete(m, 1)
		defer close(c)
		for i := range 3 {
			defer fmt.Print(i, " ")
		}
	})
	done := make(chan bool)
	go func() {
		defer close(done)
		defer func() { fmt.Println("exiting", recover()) }()
		runtime.Goexit()
	}()
	<-done
}
