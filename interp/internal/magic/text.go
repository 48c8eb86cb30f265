package magic

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// columns collects rows, to print them aligned.
type columns []string

func (c *columns) row(cells ...string) { *c = append(*c, strings.Join(cells, "\t")+"\n") }

func (c columns) print() error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, err := w.Write([]byte(strings.Join(c, "")))
	err = errors.Join(err, w.Flush())
	for line := range strings.Lines(text.String()) {
		fmt.Println(strings.TrimRight(line, " \n"))
	}
	return err
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// unquote removes the quotes that a shell would need around s.
func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2 {
		return s[1 : len(s)-1]
	}
	return s
}

func parseFlags(flags *flag.FlagSet, args string) error {
	words := strings.Fields(args)
	for i, word := range words {
		if name, value, ok := strings.Cut(word, "="); ok {
			word = name + "=" + unquote(value)
		}
		words[i] = unquote(word)
	}
	flags.SetOutput(io.Discard)
	if err := flags.Parse(words); err != nil {
		return usageError(err.Error())
	}
	if flags.NArg() > 0 {
		return usageError(fmt.Sprintf("unexpected %q; code goes on the lines below", flags.Arg(0)))
	}
	return nil
}
