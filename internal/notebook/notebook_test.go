package notebook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// In Jupyter's layout, with fields that Kiln knows nothing of.
const saved = `{
 "cells": [
  {
   "attachments": {
    "a.png": {
     "image/png": "UE5H"
    }
   },
   "cell_type": "markdown",
   "id": "first",
   "metadata": {},
   "source": "<b>é</b>"
  },
  {
   "cell_type": "code",
   "execution_count": null,
   "id": "second",
   "metadata": {
    "tags": [
     "parameters"
    ]
   },
   "outputs": [],
   "source": [
    "a := \"é\"\n",
    "a"
   ]
  }
 ],
 "metadata": {
  "theirs": [
   12345678901234567890,
   1.0
  ]
 },
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(t *testing.T, text string) (*Notebook, error) {
	path := filepath.Join(t.TempDir(), "a.ipynb")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return Read(path)
}

func written(t *testing.T, n *Notebook) []byte {
	path := filepath.Join(t.TempDir(), "b.ipynb")
	must(0, n.Write(path))
	return must(os.ReadFile(path))
}

func TestEverySpellingIsWrittenBackClean(t *testing.T) {
	for name, text := range map[string]string{
		"clean":  saved,
		"CRLF":   strings.ReplaceAll(saved, "\n", "\r\n"),
		"BOM":    "\ufeff" + saved,
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)),
	} {
		n := must(read(t, text))
		if c := n.Cells[1]; c.Source != "a := \"é\"\na" || !c.Tagged("parameters") || c.Tagged("other") {
			t.Errorf("%s: read %+v", name, c)
		}
		if got := written(t, n); string(got) != saved {
			t.Errorf("%s: wrote %s", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	withCell := func(cell string) string { return `{"nbformat":4,"cells":[` + cell + `]}` }
	withMetadata := func(fields string) string { return `{"nbformat":4,"cells":[],"metadata":` + fields + `}` }
	for _, test := range [][2]string{
		{" \n", "it is empty"},
		{"package main", "bad JSON on line 1"},
		{saved[:60], "bad JSON on line 6: unexpected end"},
		{"{\n<<<<<<< HEAD\n", "bad JSON on line 2"},
		{saved + "}", "after top-level value"},
		{strings.Repeat("[", 20000), "exceeded max depth"},
		{strings.Replace(saved, "é", "\xe9", 1), "line 12 is not UTF-8"},
		{"[]", "not a JSON object"},
		{"null", `no "nbformat"`},
		{`{"nbformat":{}}`, "not the number 4"},
		{`{"nbformat":3,"worksheets":[]}`, "upgrades older files"},
		{`{"nbformat":4}`, `no list of "cells"`},
		{withCell(`1`), `cell 1: its "cell_type"`},
		{withCell(`{"cell_type":"Code","source":""}`), `is "Code", not code`},
		{withCell(`{"cell_type":"code","source":["a",1]}`), `its "source"`},
		{withCell(`{"cell_type":"code","source":"","metadata":{"tags":"skip-execution"}}`), "not a list"},
		{withCell(`{"cell_type":"code","source":"","metadata":{"tags":[{}]}}`), "not a list of strings"},
		{withCell(`{"cell_type":"code"}`), `its "source"`},
		{withCell(`null`), `its "cell_type"`},
		{`{"nbformat":4,"nbformat_minor":9,"cells":[{"cell_type":7}]}`, `its "cell_type"`},
		{`{"nbformat":"4","cells":[]}`, "not the number 4"},
		{withMetadata(strings.Repeat(`{"a":`, maxNesting) + "1" + strings.Repeat("}", maxNesting)), "nests 201 deep"},
		{withMetadata(`{"kernelspec":"python3"}`), `its "kernelspec" is not an object`},
		{withMetadata(`[]`), "not an object"},
		{withMetadata(`{"kernelspec":{"name":"ir","language":"R"}}`), "a notebook for R"},
		{withMetadata(`{"kernelspec":{"name":"python3"}}`), "a notebook for python3"},
		{withMetadata(`{"language_info":{"name":"julia"}}`), "a notebook for julia"},
	} {
		if _, err := read(t, test[0]); err == nil || !strings.Contains(err.Error(), test[1]) || !strings.Contains(err.Error(), "a.ipynb") {
			t.Errorf("%.60q: got %v, want %q", test[0], err, test[1])
		}
	}
}

func TestWritingSuppliesWhatTheFormatRequires(t *testing.T) {
	const code = `{"cell_type":"code","source":"","id":"same"}`
	var got struct {
		Minor int `json:"nbformat_minor"`
		Cells []object
	}
	must(0, json.Unmarshal(written(t, must(read(t, `{"nbformat":4,"nbformat_minor":2,"cells":[`+code+`,`+code+`]}`))), &got))
	if a, b := got.Cells[0], got.Cells[1]; got.Minor != 5 || a["id"] != "same" || b["id"] == "same" || len(b) != 6 {
		t.Errorf("wrote %+v", got)
	}
}

func TestACutAnywhereIsRefused(t *testing.T) {
	for end := range len(saved) - len("\n") {
		if _, err := parse([]byte(saved[:end])); err == nil {
			t.Errorf("%d bytes of %d passed for a notebook", end, len(saved))
		}
	}
}

// Whatever is read can be written, and then holds the same cells.
func FuzzParse(f *testing.F) {
	f.Add([]byte(saved))
	f.Add([]byte(`{"nbformat":4,"cells":[{"cell_type":"code","source":"","metadata":{"tags":["a","a"]}}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		n, err := parse(text)
		if err != nil {
			return
		}
		n.complete()
		again := must(parse(must(json.Marshal(n.all))))
		for i, c := range n.Cells {
			if d := again.Cells[i]; d.Source != c.Source || d.Tagged("a") != c.Tagged("a") || again.language() != n.language() {
				t.Errorf("cell %d became %+v", i, d)
			}
		}
	})
}
