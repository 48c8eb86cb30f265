package formats

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/ir"
)

const testLimit = 1 << 36

func section(file string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(file), 0, int64(len(file)))
}

func npyFile(header, data string) string {
	return npyMagic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(header)))) + header + data
}

func safetensorsFile(header, data string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

func npzFile(member string, claimed uint64) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	w, _ := archive.CreateRaw(&zip.FileHeader{
		Name: "a.npy", CRC32: crc32.ChecksumIEEE([]byte(member)), CompressedSize64: uint64(len(member)), UncompressedSize64: claimed,
	})
	_, _ = io.WriteString(w, member)
	_ = archive.Close()
	return file.String()
}

// imageFiles returns a small PNG and JPEG, whose headers claim a square of the given side.
func imageFiles(side uint16) (string, string) {
	var p, j bytes.Buffer
	picture := image.NewGray(image.Rect(0, 0, 2, 2))
	_, _ = png.Encode(&p, picture), jpeg.Encode(&j, picture, nil)
	frame := bytes.Index(j.Bytes(), []byte{0xff, 0xc0})
	for _, length := range [][]byte{p.Bytes()[18:], p.Bytes()[22:], j.Bytes()[frame+5:], j.Bytes()[frame+7:]} {
		binary.BigEndian.PutUint16(length, side)
	}
	binary.BigEndian.PutUint32(p.Bytes()[29:], crc32.ChecksumIEEE(p.Bytes()[12:29]))
	return p.String(), j.String()
}

// A reader is any of the formats.
type reader func(file string, receive Receiver) error

func single(read func(io.Reader, int) (Array, error)) reader {
	return func(file string, receive Receiver) error {
		a, err := read(section(file), testLimit)
		if err != nil {
			return err
		}
		return receive("", a)
	}
}

func npz(file string, receive Receiver) error { return ReadNPZ(section(file), testLimit, receive) }

func safetensors(file string, receive Receiver) error {
	_, err := ReadSafetensors(section(file), testLimit, receive)
	return err
}

func TestLiesCostNoMemory(t *testing.T) {
	const a = `"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}`
	shaped := func(shape string) string {
		return npyFile("{'descr':'<f4','fortran_order':True,'shape':("+shape+")}", "abcd")
	}
	hugePNG, hugeJPEG := imageFiles(30000)
	for _, c := range []struct {
		read       reader
		file, want string
	}{
		{single(ReadNPY), shaped("1000000000,"), "promises 4000000000 bytes of data, and there are 4"},
		{single(ReadNPY), shaped("4294967296, 4294967296"), "cannot fit in memory"},
		{single(ReadNPY), shaped("-1,"), `"-1" for a length`},
		{single(ReadNPY), shaped(strings.Repeat("1,", 33)), "33 axes"},
		{single(ReadNPY), shaped("0,"), "more than the 0 bytes"},
		{single(ReadNPY), npyMagic + "\x02\x00\xff\xff\xff\xff", "claims a header"},
		{single(ReadNPY), npyMagic + "\x04\x00", "version 4.0"},
		{single(ReadNPY), "<html>", "not a .npy file"},
		{single(ReadImage), hugePNG, "claims 30000 by 30000"},
		{single(ReadImage), hugeJPEG, "claims 30000 by 30000"},
		{npz, npzFile(shaped("1000000000,"), 5e9), "cut off"},
		{npz, npzFile(shaped("1,"), 1<<50), "cannot fit in memory"},
		{npz, strings.Replace(npzFile(shaped("1,"), uint64(len(shaped("1,")))), "abcd", "abce", 1), "checksum"},
		{safetensors, "\xff\xff\xff\xff\xff\xff\xff\xff{}", "claims a header"},
		{safetensors, "\x00\x00\x00\x05\x00\x00\x00\x00{}", "cut off inside its header"},
		{safetensors, "version https", "Git LFS"},
		{safetensors, safetensorsFile(`{`+a+`,`+a+`}`, "xx"), `"a" twice`},
		{safetensors, safetensorsFile(`{`+a+`,"b":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}}`, "xxx"), `"a" and "b" overlap`},
		{safetensors, safetensorsFile(`{`+a+`,"b":{"dtype":"U8","shape":[],"data_offsets":[3,4]}}`, "xxxx"), "belong to no tensor"},
		{safetensors, safetensorsFile(`{`+a+`}`, "xxx"), "more than the 2 bytes"},
		{safetensors, safetensorsFile(`{"a":{"dtype":"F32","shape":[2],"data_offsets":[0,2]}}`, "xx"), "takes 8 bytes"},
		{safetensors, safetensorsFile(`{"a":{"dtype":"U8","shape":[4000000000],"data_offsets":[0,4000000000]}}`, "xx"), "cut off"},
		{safetensors, safetensorsFile(`{"a":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]}}`, "xx"), "F8_E4M3"},
		{safetensors, safetensorsFile(`{"a":null}`, ""), "needs a shape"},
		{safetensors, safetensorsFile(` null`, ""), "it is null"},
		{safetensors, safetensorsFile("{\"\xff"+a[1:]+`}`, "xx"), "not UTF-8"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := c.read(c.file, func(string, Array) error { return nil })
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.want) || taken > 1<<20 {
			t.Errorf("%q: got %v after taking %d bytes, want %q", c.file, err, taken, c.want)
		}
	}
}

func TestSpellingsThatTheFormatsOwnLibrariesTake(t *testing.T) {
	expect := func(read reader, file string, want ir.Kind) {
		t.Helper()
		var got ir.Kind
		if err := read(file, func(_ string, a Array) error { got = a.Kind; return nil }); err != nil || got != want {
			t.Errorf("%q: got %v and %v, want %v", file, got, err, want)
		}
	}
	for descr, want := range map[string]ir.Kind{
		"|?": ir.Bool, "bool": ir.Bool, "b": ir.Int8, "B": ir.Uint8, "<f": ir.Float32, ">d": ir.Float64, "=q": ir.Int64, "float32": ir.Float32,
	} {
		expect(single(ReadNPY), npyFile("{'descr':'"+descr+"','fortran_order':False,'shape':(0,)}", ""), want)
	}
	expect(safetensors, safetensorsFile("\n {\"a\":{\"dtype\":\"U8\",\"shape\":[],\"data_offsets\":[0,1]}}", "x"), ir.Uint8)
}

func TestExifThatIsCutOffIsIgnored(t *testing.T) {
	const exif = "II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"
	var plain bytes.Buffer
	_ = jpeg.Encode(&plain, image.NewGray(image.Rect(0, 0, 3, 2)), nil)
	for n := range len(exif) + 1 {
		file := "\xff\xd8\xff\xff\xe1\x00" + string(rune(8+n)) + "Exif\x00\x00" + exif[:n] + plain.String()[2:]
		a, err := ReadImage(section(file), testLimit)
		if isTurned := n == len(exif); err != nil || isTurned != (a.Shape[0] == 3) {
			t.Errorf("%d bytes of EXIF give %v, %v", n, a.Shape, err)
		}
	}
}

func fuzz(f *testing.F, read reader, seeds ...string) {
	for _, seed := range seeds {
		if err := read(seed, func(string, Array) error { return nil }); err != nil {
			f.Fatalf("%q: %v", seed, err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		_ = read(file, func(_ string, a Array) error {
			if n, err := byteCount(a.Kind, a.Shape, testLimit); err != nil || n != len(a.Elements) {
				t.Errorf("%d bytes for %v %v: %v", len(a.Elements), a.Kind, a.Shape, err)
			}
			return nil
		})
	})
}

var npySeed = npyFile(`{"shape": (2L, 1L, 2L), 'fortran_order': True, 'descr': '>i2'}`, "abcdefgh")

func FuzzReadNPY(f *testing.F) { fuzz(f, single(ReadNPY), npySeed) }

func FuzzReadNPZ(f *testing.F) { fuzz(f, npz, npzFile(npySeed, uint64(len(npySeed)))) }

func FuzzReadImage(f *testing.F) {
	p, j := imageFiles(2)
	fuzz(f, single(ReadImage), p, j)
}

func FuzzReadSafetensors(f *testing.F) {
	fuzz(f, safetensors, safetensorsFile(`{"__metadata__":{"k":"v"},"a":{"dtype":"BOOL","shape":[1,2],"data_offsets":[2,4]},`+
		`"b":{"dtype":"BF16","shape":[],"data_offsets":[0,2]}}`, "abcd"))
}
