// Declared types, as compiled code sees them.
package main

import (
	"bufio"
	"bytes"
	"container/heap"
	"container/list"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/rpc"
	"net/url"
	"os"
	"reflect"
	"runtime"
	"sort"
	"strings"
	"sync"
	"text/template"
	"time"
)

type Level int

func (l Level) String() string                { return strings.Repeat("*", int(l)) }
func (l Level) MarshalText() ([]byte, error)  { return []byte(l.String()), nil }
func (l *Level) UnmarshalText(b []byte) error { *l = Level(len(b)); return nil }
func (l *Level) Set(s string) error           { return l.UnmarshalText([]byte(s)) }

type base struct {
	ID     int `json:"id" xml:"id,attr"`
	hidden Level
}

func (b base) Double() int    { return 2 * b.ID }
func (b *base) Bump(n ...int) { b.ID += len(n) }
func (b base) secret()        {}

type Node struct {
	base
	Name   string          `json:"name,omitempty" xml:"name"`
	Kids   []*Node         `json:"kids,omitzero" xml:"kids>kid"`
	Levels map[Level]Level `xml:"-"`
	When   time.Time       `json:",omitzero" xml:"-"`
}

type Pair[K comparable, V any] struct {
	Key K
	Val V
}

func (p Pair[K, V]) Swap() string { return fmt.Sprint(p.Val, p.Key) }

type Heap[T ~int] []T

func (h Heap[T]) Len() int           { return len(h) }
func (h Heap[T]) Less(i, j int) bool { return h[i] < h[j] }
func (h Heap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *Heap[T]) Push(x any)        { *h = append(*h, x.(T)) }
func (h *Heap[T]) Pop() (x any) {
	x, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return x
}

type Shape interface {
	Area() float64
	sealed()
}
type Square struct{ Side float64 }

func (s Square) Area() float64 { return s.Side * s.Side }
func (Square) sealed()         {}

type Fault struct{ causes []error }

func (f *Fault) Error() string     { return fmt.Sprint(len(f.causes), " causes") }
func (f *Fault) Unwrap() []error   { return f.causes }
func (f *Fault) Is(err error) bool { return err == fs.ErrClosed }
func (f *Fault) Timeout() bool     { return true }

type Fancy struct{ n int }

func (f Fancy) Format(s fmt.State, verb rune) { fmt.Fprintf(s, "<%c %v %d>", verb, s.Flag('+'), f.n) }
func (f Fancy) LogValue() slog.Value          { return slog.IntValue(f.n) }

type Literal func() int

func (Literal) GoString() string { return "literal" }

type Set map[string]struct{}

func (s Set) String() string { return fmt.Sprint(len(s), " members") }

type Signal chan int

func (s Signal) String() string { return fmt.Sprint("room for ", cap(s)) }

type Broken struct{ p *int }

func (b Broken) String() string { return fmt.Sprint(*b.p) }

type Upper struct{ io.Reader }

func (u Upper) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	copy(p, bytes.ToUpper(p[:n]))
	return n, err
}

type Status struct {
	http.ResponseWriter
	code int
}

func (s *Status) WriteHeader(code int) { s.code = code; s.ResponseWriter.WriteHeader(code) }

type Counter struct {
	sync.Mutex
	*strings.Builder
	hits int
}

func (c *Counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.Lock()
	defer c.Unlock()
	c.hits++
	http.Error(&Status{ResponseWriter: w}, r.PathValue("name"), http.StatusTeapot)
}

type Steps uint64

func (s *Steps) Uint64() uint64 { *s += 1 << 60; return uint64(*s) }

type Stamp time.Time
type Tree map[string]Tree
type Visit func(Visit) Visit
type Wide struct {
	a, b float32
	c    int8
	d    string
	e    [2]complex128
}

func (w Wide) Mix(x float64, y Wide, z ...any) (Wide, float64, int) {
	y.c += w.c
	return y, x * float64(w.b), len(z)
}

func local[T any]() any {
	type Inner struct{ X T }
	return Inner{}
}

func nested[T any]() any {
	type Inner[U any] struct{ X U }
	return func() any { return Inner[[]T]{} }()
}

// Named and Embedding differ only in whether the field is embedded.
type (
	Named     struct{ Square Square }
	Embedding struct{ Square }
	Alias     = Set
)

type Sums struct{ base }

func (s *Sums) Add(pair Pair[int, int], sum *int) error {
	*sum = pair.Key + pair.Val + s.ID
	return nil
}
func (s Sums) Fail(code int, _ *int) error { return fmt.Errorf("code %d", code+s.ID) }

type Scale float64
type Table map[string]int

func (s Scale) Fail(n int, _ *int) error    { return fmt.Errorf("%v", float64(s)*float64(n)) }
func (t Table) Fail(k string, _ *int) error { return fmt.Errorf("%v", t[k]) }

func remote() {
	server := rpc.NewServer()
	fmt.Println(server.Register(&Sums{base{ID: 100}}))
	fmt.Println(server.RegisterName("Copy", Sums{base{ID: 200}}), server.Register(Scale(3)), server.Register(Table{"k": 4}))
	near, far := net.Pipe()
	go server.ServeConn(far)
	client := rpc.NewClient(near)
	defer client.Close()
	var sum int
	err := client.Call("Sums.Add", Pair[int, int]{1, 2}, &sum)
	fmt.Println(sum, err, client.Call("Sums.Fail", 5, &sum))
	if runtime.GOARCH == "amd64" && runtime.GOOS != "windows" { // elsewhere the receiver must be a pointer
		fmt.Println(client.Call("Copy.Fail", 5, &sum), client.Call("Scale.Fail", 5, &sum), client.Call("Table.Fail", "k", &sum))
	}
}

func printing() {
	named := Named{}
	for _, v := range []any{named, Embedding{}, struct{ Square }{}, struct{ Square Square }{}} {
		text, err := json.Marshal(v)
		fmt.Println(string(text), err)
	}
	node := Node{base: base{1, 2}, Name: "n", Levels: map[Level]Level{2: 1, 1: 3}}
	for _, v := range []any{node, &node, Level(2), []Level{1}, Pair[string, Level]{"a", 1}, Pair[Square, *url.URL]{}, Pair[rand.PCG, []fs.FileMode]{},
		Pair[any, struct{ x, Y int }]{}, Pair[error, map[Level]func(...http.Dir) Pair[int, chan<- fs.FileMode]]{}, Fancy{1}, []Fancy{{2}}, Literal(nil), Set{"a": {}}, Signal(nil),
		Broken{}, (*Broken)(nil), (*Fault)(nil), Stamp{}, Tree{"a": nil}, Visit(nil), struct{ Level }{3}, &struct{ base }{}, []Shape{Square{1}, nil},
		struct {
			A int `k:"v"`
		}{}, [](func(Level) error){nil}, map[Square][]byte{{1}: {2}}, local[Level](), nested[string](),
		named, struct {
			*Square `k:"v"`
			Alias
			int
			error
			_, _ bool
		}{}, struct{ Pair[int, Level] }{}, []struct{ Named }{{}}, Pair[any, struct {
			base
			Alias
			int
			time.Month `k:"v"`
		}]{}, Pair[[2]chan (<-chan fs.FileMode), interface {
			Shape
			F(int, ...Level) (a, b any)
		}]{}} {
		fmt.Printf("%T|%v|%+v|%#v\n", v, v, v, v)
	}
}

func encoding() {
	node := Node{base: base{ID: 1}, Kids: []*Node{{Name: "kid"}}, Levels: map[Level]Level{2: 1}}
	text, err := json.Marshal(Pair[Level, Node]{1, node})
	var pair Pair[Level, Node]
	fmt.Println(string(text), err, json.Unmarshal(text, &pair), pair.Val.Kids[0].Name, pair.Val.Levels)
	fmt.Println(json.Unmarshal([]byte(`{"id":"x"}`), &node))
	text, err = xml.Marshal(node)
	var back Node
	fmt.Println(string(text), err, xml.Unmarshal(text, &back), back.ID, back.Kids[0].Name)
	var wire bytes.Buffer
	var decoded Pair[string, []*Node]
	fmt.Println(gob.NewEncoder(&wire).Encode(Pair[string, []*Node]{"k", node.Kids}), gob.NewDecoder(&wire).Decode(&decoded), decoded.Val[0].Name)
	gob.Register(Square{})
	var shapes []Shape
	fmt.Println(gob.NewEncoder(&wire).Encode([]Shape{Square{2}}), gob.NewDecoder(&wire).Decode(&shapes), shapes[0].Area())
	fmt.Println(binary.Append(nil, binary.BigEndian, Pair[uint16, Square]{1, Square{2}}))
	page := template.Must(template.New("").Funcs(template.FuncMap{"area": Shape.Area}).Parse(
		"{{.Val.Double}} {{.Key}} {{.Swap | len | lt 0}} {{range .Val.Kids}}{{.Name}} {{.Double}}{{end}} {{.Val.hidden}}"))
	fmt.Println(page.Execute(os.Stdout, &pair))
}

func interfaces() {
	h := &Heap[Level]{3, 1, 2}
	heap.Init(h)
	heap.Push(h, Level(4))
	fmt.Println(heap.Pop(h))
	sort.Sort(sort.Reverse(h))
	queue := list.New()
	fmt.Println(*h, queue.PushBack(Square{3}).Value.(Shape).Area())
	err := fmt.Errorf("outer: %w", &Fault{[]error{io.EOF, &fs.PathError{Op: "op", Err: &Fault{}}}})
	var path *fs.PathError
	var timeout interface{ Timeout() bool }
	fmt.Println(errors.Is(err, io.EOF), errors.Is(err, fs.ErrClosed), errors.Is(err, fs.ErrExist), errors.As(err, &path), os.IsTimeout(path), errors.As(err, &timeout), errors.Unwrap(err))
	fmt.Println(bufio.NewReader(Upper{strings.NewReader("a line\nmore")}).ReadString('\n'))
	counter, mux, recorder := &Counter{Builder: new(strings.Builder)}, http.NewServeMux(), httptest.NewRecorder()
	mux.Handle("/{name}", counter)
	mux.ServeHTTP(recorder, httptest.NewRequest("GET", "/pot", nil))
	fmt.Fprint(counter, recorder.Code, counter.hits, recorder.Body)
	fmt.Print(counter, sync.NewCond(counter).L == counter, "\n")
	var level Level
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(os.Stdout)
	flags.Var(&level, "level", "how much")
	flags.PrintDefaults()
	type key struct{}
	fmt.Println(flags.Parse([]string{"-level", "abc"}), level, context.WithValue(context.Background(), key{}, level), rand.New(new(Steps)).IntN(64))
	slog.NewJSONHandler(os.Stdout, nil).WithAttrs([]slog.Attr{slog.Any("f", Fancy{1}), slog.Any("l", level)}).Handle(context.Background(), slog.Record{})
}

func reflection() {
	for _, t := range []reflect.Type{reflect.TypeFor[Node](), reflect.TypeFor[*Node](), reflect.TypeFor[Shape](), reflect.TypeFor[Counter](), reflect.TypeFor[*Heap[Level]](),
		reflect.TypeFor[Pair[Level, Square]](), reflect.TypeFor[Stamp](), reflect.TypeFor[Visit](), reflect.TypeFor[struct{ Level }](), reflect.TypeFor[Upper](), reflect.TypeFor[Wide]()} {
		fmt.Printf("%v %q %q %v %v %v %v\n", t, t.Name(), t.PkgPath(), t.Kind(), t.Size(), t.Comparable(), t.Implements(reflect.TypeFor[fmt.Stringer]()))
		for m := range t.Methods() {
			fmt.Println(" ", m.Index, m.Name, m.PkgPath, m.Type)
		}
		if t.Kind() == reflect.Struct {
			for _, f := range reflect.VisibleFields(t) {
				fmt.Println(" ", f.Name, f.PkgPath, f.Type, f.Tag, f.Anonymous, f.Index, f.Offset)
			}
		}
	}
	node := reflect.New(reflect.TypeFor[Node]())
	node.MethodByName("Bump").Call([]reflect.Value{reflect.ValueOf(1), reflect.ValueOf(2)})
	fmt.Println(node.Elem().MethodByName("Double").Interface().(func() int)(), node.Elem().FieldByName("ID").CanSet(), node.Elem().FieldByName("hidden").CanSet())
	for m, bound := range node.Methods() {
		fmt.Println(m.Name, bound.Type())
		if m.Name == "Double" {
			fmt.Println(m.Func.Call([]reflect.Value{node})[0])
		}
	}
	wide := reflect.ValueOf(Wide{1, 2, 3, "d", [2]complex128{1i}})
	fmt.Println(wide.Type().Method(0).Func.Call([]reflect.Value{wide, reflect.ValueOf(2.0), wide, wide})[1])
	fmt.Println(wide.Method(0).Interface().(func(float64, Wide, ...any) (Wide, float64, int))(1.5, wide.Interface().(Wide), 1, 2))
	fmt.Println(reflect.TypeFor[Square]().Implements(reflect.TypeFor[Shape]()), reflect.ValueOf(2).Convert(reflect.TypeFor[Level]()), reflect.DeepEqual(Tree{"a": {}}, Tree{"a": {}}))
	made := reflect.MakeSlice(reflect.SliceOf(reflect.TypeFor[Level]()), 1, 1).Interface()
	fmt.Println(made.([]Level), reflect.PointerTo(reflect.TypeFor[Node]()) == node.Type(), reflect.TypeOf(struct{ A Level }{}) == reflect.StructOf([]reflect.StructField{{Name: "A", Type: reflect.TypeFor[Level]()}}))
	var area func(Shape) float64
	reflect.ValueOf(&area).Elem().Set(reflect.MakeFunc(reflect.TypeOf(area), func(in []reflect.Value) []reflect.Value { return in[0].MethodByName("Area").Call(nil) }))
	fmt.Println(area(Square{4}), time.Time(Stamp(time.Unix(0, 0).UTC())))
}

func main() {
	printing()
	encoding()
	interfaces()
	reflection()
	remote()
}
