package assist

import (
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

const (
	maxMatches = 1000
	// placeholder stands for the word being typed, which may be empty or, so far, a keyword.
	placeholder = "ǂ"
)

// Complete implements cell.Assistant.
func (a *Assistant) Complete(code string, cursor int) cell.Completion {
	if len(code) > source.MaxBytes {
		return cell.Completion{Start: cursor}
	}
	typed, matches := a.complete(code, cursor)
	return cell.Completion{Start: cursor - len(typed), Matches: matches[:min(len(matches), maxMatches)]}
}

// complete returns the text before the cursor that the matches replace.
func (a *Assistant) complete(code string, cursor int) (typed string, matches []cell.Match) {
	text, magics := withoutMagics(code)
	if line, ok := magicAt(code, cursor, magics); ok {
		return completeMagic(line)
	}
	head := scan(text[:cursor])
	start, end := wordAt(text, cursor)
	typed = text[start:cursor]
	switch last := head.last(); {
	case head.inString && last.tok == token.STRING:
		return completeString(text[last.offset:cursor], head.inImport())
	case head.inString, head.inComment, last.tok.IsLiteral() && last.tok != token.IDENT && touches(text, last, cursor):
		return "", nil
	}
	a.examine(text, start, end, placeholder, func(spot *check.Spot) {
		objects, general := spot.Candidates()
		for _, obj := range startingWith(typed, objects, types.Object.Name) {
			matches = append(matches, matchOf(obj))
		}
		if general {
			matches = append(matches, plain("keyword", keywords())...)
		}
	})
	// A field of a literal may share its name with a variable.
	seen := map[string]bool{}
	matches = slices.DeleteFunc(matches, func(m cell.Match) (repeated bool) {
		repeated, seen[m.Text] = seen[m.Text], true
		return repeated
	})
	return typed, matching(typed, matches)
}

func touches(text string, last lexeme, cursor int) bool {
	return !strings.ContainsAny(text[last.offset:cursor], " \t")
}

func keywords() (words []string) {
	for tok := token.BREAK; tok.IsKeyword(); tok++ {
		words = append(words, tok.String())
	}
	return words
}

func plain(kind string, texts []string) (matches []cell.Match) {
	for _, text := range texts {
		matches = append(matches, cell.Match{Text: text, Kind: kind})
	}
	return matches
}

// startingWith ignores letter case only if nothing matches with it.
func startingWith[T any](typed string, all []T, name func(T) string) []T {
	var exact, folded []T
	lower := strings.ToLower(typed)
	for _, item := range all {
		if strings.HasPrefix(name(item), typed) {
			exact = append(exact, item)
		} else if strings.HasPrefix(strings.ToLower(name(item)), lower) {
			folded = append(folded, item)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

func matching(typed string, all []cell.Match) []cell.Match {
	return startingWith(typed, all, func(m cell.Match) string { return m.Text })
}

// matchOf uses the kinds for which JupyterLab has a badge.
func matchOf(obj types.Object) cell.Match {
	m := cell.Match{Text: obj.Name(), Kind: "variable", Signature: spell(obj.Type())}
	switch obj := obj.(type) {
	case *types.PkgName:
		m.Kind, m.Signature = "module", strconv.Quote(obj.Imported().Path())
	case *types.Builtin:
		m.Kind, m.Signature = "function", builtinSignatures[obj.Name()]
	case *types.Func:
		m.Kind, m.Signature = "function", strings.TrimPrefix(m.Signature, "func")
	case *types.TypeName:
		m.Kind, m.Signature = "type", ""
	case *types.Const, *types.Nil:
		m.Kind = "constant"
	case *types.Var:
		if obj.IsField() {
			m.Kind = "field"
		}
	}
	return m
}

func completeMagic(line string) (typed string, matches []cell.Match) {
	space := strings.LastIndexAny(line, " \t")
	switch word := line[space+1:]; {
	case space < 0 && strings.HasPrefix(line, "%"):
		all := plain("magic", magic.Names())
		// %ti also finds %%time.
		return line, slices.DeleteFunc(all, func(m cell.Match) bool {
			return !strings.HasPrefix(m.Text, line) && !strings.HasPrefix(m.Text, "%"+line)
		})
	case space < 0:
		return completePath(strings.TrimPrefix(line, "!"))
	case line[0] == '!', strings.HasPrefix(line, "%cd "), strings.HasPrefix(line, "%get "):
		return completePath(strings.TrimLeft(word, `"'`))
	}
	return "", nil
}

// completeString takes a string literal as far as the cursor, with its opening quote.
func completeString(literal string, isImport bool) (typed string, matches []cell.Match) {
	quote, content := literal[0], literal[1:]
	if isImport {
		return content, matching(content, plain("module", slices.Concat(lib.BuiltInPaths(), lib.ModulePaths())))
	}
	typed, matches = completePath(content)
	for i, m := range matches {
		if quoted := strconv.Quote(m.Text); quote == '"' {
			matches[i].Text = quoted[1 : len(quoted)-1]
		}
	}
	return typed, matches
}

func completePath(path string) (typed string, matches []cell.Match) {
	dir, typed := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // what cannot be listed has no matches
	for _, entry := range startingWith(typed, entries, os.DirEntry.Name) {
		name := entry.Name()
		if name[0] == '.' && typed == "" || len(matches) == maxMatches {
			continue
		}
		if info, err := os.Stat(dir + name); err == nil && info.IsDir() { // also through a link
			name += "/"
		}
		matches = append(matches, cell.Match{Text: name, Kind: "path"})
	}
	return typed, matches
}
