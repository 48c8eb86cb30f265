package main

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"sort"
	"strings"
	"sync"
	"text/template"
	"time"
	"unsafe"
)

type Celsius float64

func (c Celsius) String() string { return fmt.Sprintf("%.1f°", float64(c)) }

type Reading struct {
	Place string  `json:"place"`
	Value Celsius `json:"value,omitempty"`
	note  string
	Next  *Reading `json:"next,omitempty"`
}

func (r Reading) Shout(n int) string { return strings.Repeat(r.Place, n) }

type Ints []int

func (s Ints) Len() int           { return len(s) }
func (s Ints) Less(i, j int) bool { return s[i] < s[j] }
func (s Ints) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *Ints) Push(x any)        { *s = append(*s, x.(int)) }
func (s *Ints) Pop() any          { last := (*s)[len(*s)-1]; *s = (*s)[:len(*s)-1]; return last }

// Interfaces hold these by value.
type (
	Set     struct{ m map[string]bool }
	Handler func(string) string
	Link    struct{ p *int }
)

func (s Set) String() string  { return fmt.Sprint("set of ", len(s.m)) }
func (l Link) String() string { return fmt.Sprint("link ", l.p == nil) }
func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	io.WriteString(w, h(r.URL.Path))
}

type Fault struct {
	Code int
	error
}

func (f *Fault) Unwrap() error { return f.error }

type Shape interface {
	fmt.Stringer
	area() float64
}

type Square struct{ side float64 }
type Tile struct {
	*Square
	sync.Mutex
	Celsius
}

func (s Square) area() float64 { return s.side * s.side }
func (s *Square) grow(by ...float64) {
	for _, n := range by {
		s.side += n
	}
}

type (
	Tree    map[string]Tree
	State   func() State
	List    []List
	Instant time.Time
	Even    struct{ odd *Odd }
	Odd     struct{ even Even }
)

func main() {
	r := Reading{"hall", 21.5, "private", &Reading{Place: "attic"}}
	text, _ := json.Marshal(r)
	var back Reading
	fmt.Println(string(text), json.Unmarshal(text, &back), back.Next.Place)
	r.Next = nil
	fmt.Printf("%T %v %+v %#v %T\n", r, r, &r, r, map[Celsius][]*Reading{})
	template.Must(template.New("").Parse("{{.Value}} {{.Shout 2}}\n")).Execute(os.Stdout, r)
	t := reflect.TypeOf(r)
	fmt.Println(t.Name(), t.PkgPath(), t.NumMethod(), t.Field(1).Tag, t.Field(2).IsExported(), t.Size())
	fmt.Println(t.Method(0).Func.Call([]reflect.Value{reflect.ValueOf(r), reflect.ValueOf(1)})[0])

	s := Ints{5, 2, 8}
	sort.Sort(sort.Reverse(s))
	heap.Init(&s)
	heap.Push(&s, 1)
	fmt.Println(heap.Pop(&s), heap.Pop(&s), s)

	fmt.Println(Set{}, Set{map[string]bool{"a": true}}, &Set{}, Link{}, Link{new(int)}, (*Celsius)(nil))
	recorder := httptest.NewRecorder()
	http.StripPrefix("/a", Handler(strings.ToUpper)).ServeHTTP(recorder, httptest.NewRequest("GET", "/a/b", nil))
	fmt.Println(recorder.Body)

	var fault *Fault
	err := fmt.Errorf("outer: %w", &Fault{3, io.EOF})
	fmt.Println(err, errors.Is(err, io.EOF), errors.As(err, &fault), fault.Code)

	tile := &Tile{Square: &Square{2}, Celsius: 3}
	tile.Lock()
	grow, area := tile.grow, Square.area
	grow(1, 2)
	(*Tile).Unlock(tile)
	var shape Shape = tile
	_, locks := shape.(sync.Locker)
	_, squares := any(tile.Square).(Shape)
	fmt.Println(shape, shape.area(), area(*tile.Square), Shape.area(shape), locks, squares)

	var closer io.ReadCloser = struct {
		io.Reader
		io.Closer
	}{strings.NewReader("one two"), io.NopCloser(nil)}
	line, _ := bufio.NewReader(closer).ReadString(' ')
	fmt.Println(line, closer.Close())

	var state State
	state = func() State { return state }
	fmt.Printf("%v %T %v %+v\n", Tree{"a": {"b": nil}}, state()(), List{{}, {nil}}, Odd{})
	fmt.Println(time.Time(Instant(time.Unix(86400, 0))).UTC(), binary.BigEndian.Uint16([]byte{1, 2}))
	fmt.Println(unsafe.Sizeof(Instant{}), unsafe.Sizeof(Tile{}), unsafe.Offsetof(tile.Celsius))

	type key struct {
		a, _ int
		b    any
	}
	fmt.Println(map[key]int{{1, 2, "x"}: 5}[key{1, 3, "x"}], key{b: 1} == key{b: 1.0}, [2]Celsius{1} == [2]Celsius{1})
}
