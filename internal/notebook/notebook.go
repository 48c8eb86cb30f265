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

const (
	maxFileBytes = 1 << 30
	// Jupyter's own reader fails at a few hundred, and indenting costs the square of the depth.
	maxNesting = 200
)

type object = map[string]any

// A Notebook is a file in version 4 of the format.
type Notebook struct {
	Cells []*Cell
	all   object
}

// A Cell is a code, Markdown or raw cell, or one of a type that a later version of the format adds.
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
	if depth := nesting(n.all); depth > maxNesting {
		return nil, fmt.Errorf("it nests %d deep, and the limit is %d", depth, maxNesting)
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
	for _, name := range []string{"kernelspec", "language_info"} {
		metadata := n.all["metadata"].(object)
		if metadata[name] == nil {
			delete(metadata, name) // the format has no null here
		} else if _, ok := metadata[name].(object); !ok {
			return nil, fmt.Errorf("its %q is not an object", name)
		}
	}
	for i, value := range cells {
		cell, err := parseCell(value, n.minor() > knownMinor)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		n.Cells = append(n.Cells, cell)
	}
	return n, nil
}

func nesting(value any) int {
	deepest := 0
	switch value := value.(type) {
	case object:
		for _, inner := range value {
			deepest = max(deepest, nesting(inner))
		}
	case []any:
		for _, inner := range value {
			deepest = max(deepest, nesting(inner))
		}
	default:
		return 0
	}
	return 1 + deepest
}

// parseCell takes an unknown type only from a later version, as nbformat does. In any other it is a mistake, which would go unrun.
func parseCell(value any, laterVersion bool) (*Cell, error) {
	all, _ := value.(object)
	kind := textOf(all, "cell_type")
	known := slices.Contains([]string{"code", "markdown", "raw"}, kind)
	if kind == "" || !known && !laterVersion {
		return nil, fmt.Errorf(`its "cell_type" is %.80q, not code, markdown or raw`, kind)
	}
	if err := needMetadata(all); err != nil {
		return nil, err
	}
	if err := tidyTags(all["metadata"].(object)); err != nil {
		return nil, err
	}
	if !known {
		return &Cell{Type: kind, all: all}, nil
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
	return &Cell{Type: kind, Source: source.String(), all: all}, nil
}

// tidyTags makes sure that the tags, if there are any, are a list of distinct strings.
func tidyTags(metadata object) error {
	if metadata["tags"] == nil {
		delete(metadata, "tags")
		return nil
	}
	tags, ok := metadata["tags"].([]any)
	if !ok || slices.ContainsFunc(tags, func(tag any) bool { _, ok := tag.(string); return !ok }) {
		return errors.New(`its "tags" are not a list of strings`)
	}
	seen := map[any]bool{}
	metadata["tags"] = slices.DeleteFunc(tags, func(tag any) bool {
		repeated := seen[tag]
		seen[tag] = true
		return repeated
	})
	return nil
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
		return textOf(fields, name)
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
