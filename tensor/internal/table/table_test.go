package table

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-nb/kiln/internal/ir"
)

func read(text string) ([]Column, error) { return Read(strings.NewReader(text), 1<<30) }

// show prints floats with a point, text in quotes, and missing text as _.
func show(columns []Column) string {
	var parts []string
	for _, c := range columns {
		var values []string
		for _, bits := range c.Bits {
			switch {
			case c.Levels == nil:
				values = append(values, string(AppendValue(nil, c.Kind, bits)))
			case bits == missingCode:
				values = append(values, "_")
			default:
				values = append(values, "'"+c.Levels[bits]+"'")
			}
		}
		parts = append(parts, fmt.Sprint(c.Name, values))
	}
	return strings.Join(parts, " ")
}

const ages = "age[7 9] height[1.25 1.5]"

// spellings lists files under what they must give.
var spellings = map[string][]string{
	ages: {
		"#made, by me\nage,height\n7,1.25\n#more\n9,1.5\n",
		"age,height\n7,1.25\n9,1.5", "age\theight\r7\t1.25\r9\t1.5\r", "age|height\r\r\n7|1.25\r\r\n9|1.5\r\r\n",
		"\ufeffHeights 2024\r\n\r\nage;height\r\n7;1,25\r\n9;1,5\r\n\r\n", "sep=:\nage:height\n7:1.25\n9:1.5\n",
		"Heights, 2024\nBy A, B\nage;height\n7;1,25\n9;1,5\n", "Heights,\n,\nage,height\n7,1.25\n,\n9,1.5\n,\n", "2024\nage,height\n7,1.25\n9,1.5\n",
		"Exported,2024-01-15\n\nage,height\n7,1.25\n9,1.5\n", ",age,,height,\n,7,,1.25,\n,9,,1.5,\n", "age,height\n7,1.25,\n9,1.5,,\n",
		" age , \"height\"\n 7 , 1.25\n   \n9,\u00a01.5 \n", "\"age\",\"height\"\n\"7\",\"1,25\"\n\"9\",\"1,5\"\n",
		"# made by a script\n# age,height\n7,1.25e+00\n# 8,3\n9,15E-1\n# the end\n", "# age height\n7 1.25\n9   1.5\n",
		"age,height\n---,---\n7,$1.25\n９,1.5 $\n", "age,height\n7,125%\n9,150 %\n", "age,height\n7,1.250\n9,1.500\n",
	},
	"column1[1 3] column2[2 4]":                      {"1,2\n3,4\n", "Title\n\n1;2\n3;4\n", "# note\n1\t2\n3\t4\n", "1 2\n3 4\n"},
	"column1[0 3] column2[1 4] column3[2 5]":         {"0,1,2\n3,4,5\n"},
	"column1[5.1 4.9] column2['setosa' 'virginica']": {"5.1,setosa\n4.9,virginica\n"},
	"x[1.25 nan 1.5]":                                {"Title\nby me\n\nx\n1,25\n-\n1,5\n", "x\n1,25\nNA\n1,5\n", "x\n1.25\n\"\"\n\n1.5\n", "x\n1.25\n#N/A\n1.5\n", "x\n1.25\nnull\n1.5\n"},
	"x[1234.5 -20000.0]": {
		"x\n\"1,234.5\"\n\"-20,000\"\n", "x;\n1.234,5;\n−20.000;\n", "x;\n1\u00a0234,5;\n(20 000);\n", "x\n1'234.5\n20'000-\n", "x\n€1234.5\n-€20000\n",
	},
	"a[1234 5] b[1.5 2.0]": {"a;b\n1.234;1,5\n5;2\n", "a\tb\n1,234\t1.5\n5\t2\n"},
	"x[1234567 1234]":      {"x;\n12,34,567;\n1,234;\n", "x;\n1.234.567;\n1.234;\n"},
	"x[0.007 inf -inf]":    {"x\n0.7%\ninf%\n-Infinity%\n"},
	"a[9007199254740993 -9223372036854775808] b[18446744073709551615 0]":   {"a,b\n9007199254740993,18446744073709551615\n-9223372036854775808,-0\n"},
	"a['9007199254740993' _] b['007' '12'] c['123456789012345678901' '1']": {"a,b,c\n9007199254740993,007,123456789012345678901\n,12,1\n"},
	"a[true false] b[1.0 nan]":                        {"a,b\nTRUE,true\nFalse,\n"},
	"x['1' '2' '3+']":                                 {"x\n'1\n2\n3+\n"},
	"ip['192.168.100.200']":                           {"ip\n192.168.100.200\n"},
	"a['none' _ 'x'] b['NA' 'EU' _]":                  {"a,b\nnone,NA\nNA,EU\nx,\n"},
	"a['x\ny' '5\" é'] n[1 2]":                        {"a,n\r\n\"x\r\ny\",1\r\n5\" e\u0301,2\r\n"},
	"c['#f00' '# 1'] n[1 2]":                          {"c,n\n#f00,1\n# 1,2\n"},
	"id[1 2] tags['a|b' 'c|d']":                       {"id,tags\n1,a|b\n2,c|d\n"},
	"a['w' 'y'] b['x' 'z']":                           {"a,b\nw,x\ny,z\n", "Title,\na,b\nw,x\ny,z\n"},
	"a[1] b[2] c[3]":                                  {"Group,Other,\na,b,c\n1,2,3\n", "Source,Lab,\nYear,2024,\na,b,c\n1,2,3\n"},
	"a[] b[]":                                         {"a,b\n"},
	"a[1] a.2[2] column3[3] a.1[4] e[nan]":            {"a,a,,a.1,e\n1,2,3,4,\n"},
	"index[0 1] a[5 6]":                               {",a\n0,5\n1,6\n"},
	"index[0 1] 0[5 6] 1[7 8]":                        {",0,1\n0,5,7\n1,6,8\n"},
	"land['x' 'y'] 2023[1 3] 2024[2 4]":               {"land,2023,2024\nx,1,2\ny,3,4\n"},
	"land['x' 'y' 'z'] 2023[1900 3 5] 2024[2 4 2000]": {"land,2023,2024\nx,1900,2\ny,3,4\nz,5,2000\n"},
	"column1['x' 'y'] column2[1815 1906]":             {"x,1815\ny,1906\n"},
	"a['u' 'x'] b['v' 'y'] c['w' 'z']":                {"Title,,\nMade by,Ann,\n,,\na,b,c\nu,v,w\nx,y,z\n", "Title\nMade by,Ann\n\na,b,c\nu,v,w\nx,y,z\n"},
	"a[1] b[2] column3[3]":                            {"a,b,\n,,\n1,2,3\n"},
	"a[1 3] b[2.5 nan]":                               {"a b\n1 2.5\n3 NA\n"},
	"a[_ 'x' _] b[1 2 3]":                             {"a,b\n,1\nx,2\n\n,3\n"},
	"ticket['1' 'PC 17' '2' 'A/5 21' '3' 'X' '4']":    {"ticket\n1\nPC 17\n2\nA/5 21\n3\nX\n4\n"},
	"sex['Total' 'F' 'Total'] n[3 1 4]":               {"sex,n\nTotal,3\nF,1\nTotal,4\n"},
	"size['1' 'few' 'many']":                          {"size\n1\nfew\nmany\n"},
	"d['2024-01-31' '2023-02-01' _]": {
		"d\n2024-01-31\n2023-02-01\nNaT\n", "d\n31/01/2024\n01/02/2023\nNA\n", "d\n1/31/2024\n2/1/2023\nNA\n", "d\n31.01.2024\n1.2.2023\nNA\n",
		"d\n2024/01/31\n2023-02-01 00:00:00\nNA\n", "d\n31 Jan 2024\n\"February 1, 2023\"\nNA\n", "d\n31-JAN-2024\n01-Feb-2023\n-\n",
	},
	"d['2024-01-31T14:05:00']":    {"d\n2024-01-31 14:05\n", "d\n1/31/2024 2:05 pm\n"},
	"d['2024-01-31T13:05:00.5Z']": {"d\n2024-01-31T14:05:00.5+01:00\n", "d\n2024-01-31 13:05:00.500Z\n"},
}

func TestSpellings(t *testing.T) {
	for want, files := range spellings {
		for _, file := range files {
			if columns, err := read(file); err != nil || show(columns) != want {
				t.Errorf("%q gives %s, %v; want %s", file, show(columns), err, want)
			}
		}
	}
}

func TestUTF16(t *testing.T) {
	file, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("age\theight\r\n7\t1,25\r\n9\t1,5\r\n")
	if columns, err := read(file); err != nil || show(columns) != ages {
		t.Errorf("got %s, %v", show(columns), err)
	}
}

func TestDateCodesRiseWithTime(t *testing.T) {
	columns, err := read("d\n2024-03-01\n1 Jan 2024\n2024/03/01\n")
	if err != nil || !slices.Equal(columns[0].Bits, []uint64{1, 0, 1}) {
		t.Errorf("got %v, %v", columns, err)
	}
}

var refusals = map[string]string{
	"Title\n\nname\nBo\n":                     "may be a title or the header",
	"id,1,2\nx,3.5,4.5\n":                     "may be a header or data",
	"\n , \n":                                 "it is empty",
	"a\n1\ncaf\xe9\n":                         "line 3 is not UTF-8",
	"a\x00,\x00":                              "line 1 has a NUL",
	"a,b\n\"1,234\",1\n":                      `line 2, column "a": "1,234" may have a decimal mark or a thousands separator`,
	"a;b\n1;1.234\n":                          `line 2, column "b": "1.234" may have`,
	"a;b\n1;1.5\n2;2,5\n":                     `line 3, column "b": "2,5" has a decimal comma`,
	"100 200\n300 400\n":                      "may be one number or 2",
	"d\n01/02/2024\n":                         `line 2, column "d": "01/02/2024" may have the day or the month first`,
	"d\n13/02/2024\n02/13/2024\n":             "has the month first, and line 2",
	"d\n2024-01-01 10:00Z\n2024-01-02\n":      "only one has a time zone",
	"d\n2024-01-01\n2024-02-30\n2024-01-03":   `line 3, column "d": "2024-02-30" is not a date`,
	"a,b\n1,2\n3,about 4\n5,6\n":              `line 3, column "b": "about 4" is not a number`,
	"a,b\nkg,m\n1,2\n3,4\n":                   `line 2, column "a": "kg" is not a number`,
	"a,b\n1,2\n3,4\n\nc,d\n5,6\n7,8\n":        `"c" is not a number`,
	"a,b\nx,1\ny,2\nTotal,3\n":                `line 4, column "a": "Total" looks like a row of totals`,
	"a,b,c\nx,1,2\n,,\nSource: us,,\n":        "line 4, \"Source: us\", may be a note",
	"a,b\n1,2\n3\n4,5\n":                      "line 3, \"3\", has 1 fields, and line 1 has 2",
	"a,b\n1,2\n3,4,5\n6,7\n":                  "line 3, \"3,4,5\", has 3 fields",
	"a,b\n1,2,3\n4,5,6\n":                     "line 2, \"1,2,3\", has 3 fields",
	"1\n2;3\n4;5\n":                           "line 2",
	"a,b\n1,\"x\n2,y\n":                       "line 2 opens a quote",
	"1,x,2\n3,4,5\n6,7,8\n":                   "may be a header or data",
	"0,1,2\n0.5,1.5,2.5\n":                    "may be a header or data",
	"a\n5%\n7\n":                              `"7" has no %`,
	"a\n$5\n€7\n":                             `"€7" is not in $`,
	"a\n1e999\n":                              "too large",
	"a\n0.5\n9007199254740993\n":              "would be rounded",
	"\ufeffa\n1\ncaf\xe9\n":                   "line 3 is not UTF-8",
	"a\n1.5\n<0.1\n2.5\n>9\n3.5\nn.d.\n4.5\n": `line 3, column "a": "<0.1" is not a number`,
	"a\n31\nold\n45\nrefused\n52\nold\n28\n":  `line 3, column "a": "old" is not a number`,
	"a\n0.5\nT\n1\nM\n2\nT\n3\n":              `line 3, column "a": "T" is not a number`,
	"d\n5 Jan 2024\n5 Feb 2024\n5 Apr 2024\n5 Mai 2024\n5 Jun 2024\n5 Okt 2024\n5 Dez 2024\n": `"5 Mai 2024" is not a date`,
	"land,2023,2024\nx,1900,2\ny,2100,4\n":                                                    "may be a header or data",
	"nm,400,450,500\nx,0.1,0.2,0.3\n":                                                         "may be a header or data",
	"a,b\nx,1\ny,2\nTotal,3\nSource: us,\n":                                                   `line 4, column "a": "Total" looks like a row of totals`,
	"a,b\nx,1\ny,2\nAverage,1.5\n":                                                            "looks like a row of totals",
	"a,b\nx,1\ny,2\nTotal (all),3\n":                                                          "looks like a row of totals",
	"a,b\nx,1\ny,2\n,\n,3\n":                                                                  `line 5, column "b": "3" may be a total or data`,
	"a,b\nx,1\n,\nSource: us,\n":                                                              "line 4, \"Source: us\", may be a note",
	strings.Repeat("1,", mostColumns) + "1":                                                   "a table may have 1048576",
}

func TestRefusals(t *testing.T) {
	for file, want := range refusals {
		if columns, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %.200s, %v; want %s", file, show(columns), err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for rows, want := range map[int]string{100: "cells that fit in memory", 1000: "MB of text"} {
		if _, err := Read(strings.NewReader(strings.Repeat("1,2\n", rows)), 2000); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d rows: %v", rows, err)
		}
	}
}

func TestValuesReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		width, kind := 1+trial%4, []ir.Kind{ir.Float64, ir.Int64, ir.Uint64}[trial%3]
		values := Column{Kind: kind}
		for range width * (1 + random.IntN(4)) {
			bits := random.Uint64() >> random.IntN(64)
			if kind == ir.Float64 && (trial%2 == 0 || math.IsNaN(math.Float64frombits(bits))) {
				bits = math.Float64bits(float64(random.IntN(20000)-10000) / 1000)
			}
			values.Bits = append(values.Bits, bits)
		}
		var file bytes.Buffer
		if err := WriteMatrix(&file, ",\t"[random.IntN(2)], values, width); err != nil {
			t.Fatal(err)
		}
		columns, err := read(file.String())
		if err != nil {
			t.Fatal(file.String(), err)
		}
		if got, _, err := Matrix(columns); err != nil || !slices.Equal(got.Bits, values.Bits) {
			t.Fatalf("%q gives %s, %v", file.String(), show(columns), err)
		}
	}
}

func FuzzNamesReadBack(f *testing.F) {
	for _, name := range []string{"=1+1", "'=x", "'x", "-a", "+a", "@a", "\t=a", "# a", "2024", "NA", "true", "a;=b", "a,\"b\"\nc", "sep=;", "'", "Total", "1 2"} {
		f.Add(name, uint8(1))
		f.Add(name, uint8(2))
	}
	f.Fuzz(func(t *testing.T, name string, form uint8) {
		columns := []Column{{Name: name, Kind: ir.Int64, Bits: []uint64{1, 2}}, {Name: name + "2", Kind: ir.Int64, Bits: []uint64{3, 4}}}[:1+form%2]
		var file bytes.Buffer
		if Write(&file, ",\t"[form/2%2], columns) != nil {
			return
		}
		if first := strings.TrimLeft(file.String(), `"`)[0]; strings.IndexByte("=+-@\t", first) >= 0 && name[0] != '"' {
			t.Errorf("%q starts a formula", file.String())
		}
		if got, err := read(file.String()); err != nil || show(got) != show(columns) {
			t.Errorf("%q gives %q, %v", file.String(), show(got), err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, files := range spellings {
		for _, file := range files {
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file string) {
		columns, err := read(file)
		if err != nil {
			return
		}
		names := map[string]bool{"": true}
		for _, c := range columns {
			if names[c.Name] || len(c.Bits) != len(columns[0].Bits) {
				t.Fatalf("bad columns: %s", show(columns))
			}
			names[c.Name] = true
		}
		show(columns) // panics on a code without a level
		_, _, _ = Matrix(columns)
	})
}

func BenchmarkMillionRows(b *testing.B) {
	var file strings.Builder
	file.WriteString("id,x,y,kind,day\n")
	for i := range 1_000_000 {
		fmt.Fprintf(&file, "%d,%.4f,%g,kind%d,2024-01-%02d\n", i, float64(i)/7, math.Sin(float64(i)), i%10, 1+i%28)
	}
	b.SetBytes(int64(file.Len()))
	for b.Loop() {
		if _, err := read(file.String()); err != nil {
			b.Fatal(err)
		}
	}
}
