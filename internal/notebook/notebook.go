// Package notebook reads and writes .ipynb files, keeping all that it does not know.
package notebook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 30

type object = map[string]any

// A Notebook is a file in version 4 of the format.
type Notebook struct {
	Cells []*Cell
	all   object
}

// A Cell is a code, Markdown or raw cell.
type Cell struct {
	Type   string
	Source string
	all    object
}

// BuiltIn reads one of Kiln's own notebooks, whose size, encoding and language need no checks.
func BuiltIn(text []byte) (*Notebook, error) { return parse(text) }

// Read reads a Go notebook. Its errors name the file.
func Read(path string) (*Notebook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s has %d MB, and a notebook may have %d", path, info.Size()>>20, maxFileBytes>>20)
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileBytes), unicode.BOMOverride(encoding.UTF8Validator)))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, fmt.Errorf("%s: line %d is not UTF-8, as a notebook must be", path, lineAtEnd(text))
	} else if err != nil {
		return nil, err
	}
	n, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid notebook: %w", path, err)
	}
	if language := n.language(); !strings.EqualFold(language, "go") {
		return nil, fmt.Errorf("%s is a notebook for %s, and Kiln runs Go; if it does hold Go, change its kernel in Jupyter", path, language)
	}
	return n, nil
}

func lineAtEnd(text []byte) int { return 1 + bytes.Count(text, []byte("\n")) }

func parse(text []byte) (*Notebook, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	// Unlike a Decoder, Unmarshal objects to trailing text and says where a fault is.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, &struct{}{}), &syntax) {
		return nil, fmt.Errorf("bad JSON on line %d: %w", lineAtEnd(text[:max(0, syntax.Offset-1)]), syntax)
	}
	n := new(Notebook)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // so that they are written back exactly
	if decoder.Decode(&n.all) != nil {
		return nil, errors.New("it is not a JSON object")
	}
	switch version := n.all["nbformat"]; version {
	case json.Number("4"):
	case nil:
		return nil, errors.New(`it has no "nbformat"`)
	default:
		return nil, fmt.Errorf(`its "nbformat" is %#v, not the number 4; "jupyter nbconvert --to notebook" upgrades older files`, version)
	}
	cells, ok := n.all["cells"].([]any)
	if !ok {
		return nil, errors.New(`it has no list of "cells"`)
	}
	if err := needMetadata(n.all); err != nil {
		return nil, err
	}
	for i, value := range cells {
		cell, err := parseCell(value)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		n.Cells = append(n.Cells, cell)
	}
	return n, nil
}

func parseCell(value any) (*Cell, error) {
	all, _ := value.(object)
	kind, _ := all["cell_type"].(string)
	if !slices.Contains([]string{"code", "markdown", "raw"}, kind) {
		return nil, fmt.Errorf(`its "cell_type" is %q, not code, markdown or raw`, kind)
	}
	lines, ok := all["source"].([]any)
	if !ok {
		lines = []any{all["source"]}
	}
	var source strings.Builder
	for _, line := range lines {
		text, ok := line.(string)
		if !ok {
			return nil, errors.New(`its "source" is neither a string nor a list of strings`)
		}
		source.WriteString(text)
	}
	if err := needMetadata(all); err != nil {
		return nil, err
	}
	if tags := all["metadata"].(object)["tags"]; tags != nil {
		if _, ok := tags.([]any); !ok {
			return nil, errors.New(`its "tags" are not a list`)
		}
	}
	return &Cell{Type: kind, Source: source.String(), all: all}, nil
}

// needMetadata makes sure that owner["metadata"] is an object.
func needMetadata(owner object) error {
	switch owner["metadata"].(type) {
	case object:
	case nil:
		owner["metadata"] = object{}
	default:
		return errors.New(`its "metadata" is not an object`)
	}
	return nil
}

// language returns the language that the notebook declares, or else its kernel's name.
func (n *Notebook) language() string {
	field := func(section, name string) string {
		fields, _ := n.all["metadata"].(object)[section].(object)
		text, _ := fields[name].(string)
		return text
	}
	kernel := field("kernelspec", "name")
	if kernel == "kiln" {
		return "go"
	}
	return cmp.Or(field("kernelspec", "language"), field("language_info", "name"), kernel, "go")
}

// Tagged reports whether the cell has the given tag.
func (c *Cell) Tagged(tag string) bool {
	tags, _ := c.all["metadata"].(object)["tags"].([]any)
	return slices.Contains(tags, any(tag))
}
