package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

//go:embed page.js
var helpers string

// A page is a tab. Its methods take JavaScript, which may use page.js, and they panic if they fail.
type page struct {
	ctx   context.Context
	close context.CancelFunc
}

type screen struct {
	width, height int64
	scale         float64
}

type point struct{ X, Y float64 }

func (l *lab) visit(url string, s screen) *page {
	p := new(page)
	p.ctx, p.close = chromedp.NewContext(l.browser)
	check(chromedp.Do(p.ctx, chromedp.EmulateViewport(s.width, s.height, chromedp.EmulateScale(s.scale))))
	p.act(chromedp.Navigate(url))
	p.do(helpers)
	return p
}

type action = chromedp.Action[chromedp.Void]

func try[T any](p *page, a chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.ctx, *patience)
	defer cancel()
	return chromedp.Run(ctx, a)
}

func (p *page) act(actions ...action) { must(try(p, chromedp.Steps(actions...))) }

// do runs code, and waits for the promise that it may end with.
func (p *page) do(code string) {
	p.act(chromedp.Evaluate[chromedp.Void](code, chromedp.EvalAwaitPromise))
}

// js is Sprintf with the arguments as JavaScript's literals.
func js(format string, arguments ...any) string {
	literals := make([]any, len(arguments))
	for i, argument := range arguments {
		literals[i] = string(must(json.Marshal(argument)))
	}
	return fmt.Sprintf(format, literals...)
}

// expect waits until an expression's text contains want or, if that starts with "=", is the rest of it. It returns the text.
func (p *page) expect(expression, want string) string {
	whole, exact := strings.CutPrefix(want, "=")
	for start := time.Now(); ; time.Sleep(pollEvery) {
		got, err := try(p, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
		if err == nil && (exact && got == whole || !exact && strings.Contains(got, want)) {
			return got
		} else if err != nil {
			got = err.Error()
		}
		if time.Since(start) > *patience {
			panic(fmt.Sprintf("%s is %.2000q, want %q\n%s", expression, got, want, p.evidence()))
		}
	}
}

// evidence saves a picture of the page, and says where.
func (p *page) evidence() string {
	path := filepath.Join(os.TempDir(), "kiln-browser-"+rand.Text()[:6]+".png")
	png, err := try(p, chromedp.CaptureScreenshot())
	if err != nil || os.WriteFile(path, png, 0o644) != nil {
		return "there is no picture of the page"
	}
	return "the page: " + path
}

// find waits until an element can be clicked, and returns where.
func (p *page) find(element string) (at point) {
	check(json.Unmarshal([]byte(p.expect("reach("+element+").then(JSON.stringify)", `{"x":`)), &at))
	return at
}

func move(to point) action { return chromedp.MouseEvent(chromedp.MouseMoved, to.X, to.Y) }

func (p *page) hover(element string) { p.act(move(p.find(element))) }

func (p *page) click(element string, options ...chromedp.MouseOption) {
	at := p.find(element)
	p.act(move(at), chromedp.MouseClickXY(at.X, at.Y, options...))
}

// drag moves an element to the right.
func (p *page) drag(element string, pixels float64) {
	from := p.find(element)
	p.act(chromedp.DragAndDropXY(from.X, from.Y, from.X+pixels, from.Y))
}

// picture returns a PNG of an element, or of the first 880 pixels of a taller one.
func (p *page) picture(element string) []byte {
	box := must(try(p, chromedp.Evaluate[cdppage.Viewport](`(async element => {
		element.scrollIntoView({block: 'nearest'})
		await Promise.all(all('img', element).map(image => image.decode()))
		await painted()
		const {x, y, width, height} = element.getBoundingClientRect()
		return {x: Math.round(x + scrollX), y: Math.round(y + scrollY), width: Math.round(width), height: Math.min(Math.round(height), 880), scale: 1}
	})(`+element+`)`, chromedp.EvalAwaitPromise)))
	return must(chromedp.Call(p.ctx, cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{Clip: &box})).Data
}
