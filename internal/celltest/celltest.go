// Package celltest is an interpreter for testing whatever submits cells.
package celltest

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

// An Interpreter runs each line of a cell as a verb from the table below and its argument.
type Interpreter struct{}

type call struct {
	ctx      context.Context
	argument string
	request  cell.Request
	outcome  *cell.Outcome
}

func (c call) number() int {
	n, err := strconv.Atoi(c.argument)
	must(err)
	return n
}

// FloodLine is what "flood N" prints N times. Its length is odd, so batches end inside characters.
const FloodLine = "€uro 😀 é\n\n"

var verbs = map[string]func(call){
	"print":  func(c call) { fmt.Println(c.argument) },
	"warn":   func(c call) { fmt.Fprintln(os.Stderr, c.argument) },
	"flood":  func(c call) { fmt.Print(strings.Repeat(FloodLine, c.number())) },
	"byte":   func(c call) { _, _ = os.Stdout.Write([]byte{byte(c.number())}) },
	"sleep":  func(c call) { time.Sleep(time.Duration(c.number()) * time.Millisecond) },
	"show":   func(c call) { display.Show("", display.Text(c.argument)) },
	"live":   func(c call) { display.Show("live", display.Text(c.argument)) },
	"update": func(c call) { display.Update("live", display.Text(c.argument)) },
	"rich": func(call) {
		display.Show("", display.Bundle{Data: map[string]any{
			"text/plain": "rich", "text/html": "<b>a</b>\nb", "image/png": []byte("PNG"),
			"application/json": []int{1}, "application/nan+json": math.NaN(),
		}})
	},
	"result": func(c call) {
		if result := display.Text(c.argument); !c.request.Silent {
			c.outcome.Result = &result
		}
	},
	"fail":  func(c call) { *c.outcome = cell.Fail("Failure", c.argument) },
	"panic": func(c call) { panic(c.argument) },
	"wait": func(c call) {
		<-c.ctx.Done()
		*c.outcome = cell.Fail("Interrupt", "interrupted")
	},
	"spew": func(c call) {
		for c.ctx.Err() == nil {
			fmt.Print(FloodLine)
		}
		*c.outcome = cell.Fail("Interrupt", "interrupted")
	},
	"later": func(c call) { time.AfterFunc(100*time.Millisecond, func() { fmt.Println(c.argument) }) },
	"read": func(c call) {
		fmt.Print(c.argument)
		line, err := input.ReadString('\n')
		fmt.Printf("%q %v\n", line, err)
	},
	"scan": func(call) {
		var word string
		_, err := fmt.Scan(&word)
		fmt.Println(len(word), err)
	},
	"shell": func(c call) {
		cmd := exec.Command("sh", "-c", c.argument)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		must(cmd.Run())
	},
	"crash": func(call) {
		for range 2000 { // their stacks make a report that is longer than a pipe
			go time.Sleep(time.Hour)
		}
		debug.SetMaxStack(1 << 20)
		recurse()
	},
}

var input = bufio.NewReader(os.Stdin)

var depth int

func recurse() {
	if depth++; depth > 0 {
		recurse()
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Execute implements cell.Interpreter.
func (Interpreter) Execute(ctx context.Context, r cell.Request) (outcome cell.Outcome) {
	for line := range strings.Lines(r.Code) {
		verb, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
		verbs[verb](call{ctx, argument, r, &outcome})
	}
	return outcome
}
