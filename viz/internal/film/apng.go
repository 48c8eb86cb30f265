package film

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"time"
)

const signatureBytes = 8

// chunks yields the kind and data of each chunk of a PNG that style.PNG made.
func chunks(encoded []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := encoded[signatureBytes:]; len(rest) > 0; {
			end := 8 + binary.BigEndian.Uint32(rest)
			if !yield(string(rest[4:8]), rest[8:end]) {
				return
			}
			rest = rest[end+4:]
		}
	}
}

func appendChunk(to []byte, kind string, fields ...any) []byte {
	body := []byte(kind)
	for _, field := range fields {
		body, _ = binary.Append(body, binary.BigEndian, field) // all have a fixed size
	}
	to = append(binary.BigEndian.AppendUint32(to, uint32(len(body)-len(kind))), body...)
	return binary.BigEndian.AppendUint32(to, crc32.ChecksumIEEE(body))
}

// splice joins PNGs into an animated one that plays for ever, without compressing them again.
// The poster is what a program that cannot animate shows. It gives the palette, and no frame is larger.
func splice(poster []byte, frames []Frame, delay, lastDelay time.Duration) []byte {
	const forever, clearAfterwards, replace = uint32(0), uint8(1), uint8(0)
	out := bytes.Clone(poster[:signatureBytes])
	for kind, data := range chunks(poster) {
		if kind != "IEND" {
			out = appendChunk(out, kind, data)
		}
		if kind == "IHDR" {
			out = appendChunk(out, "acTL", uint32(len(frames)), forever)
		}
	}
	var sequence uint32
	for i, f := range frames {
		if i == len(frames)-1 {
			delay = lastDelay
		}
		sizeAndOffset, seconds := [4]uint32{uint32(f.size.X), uint32(f.size.Y)}, [2]uint16{uint16(delay.Milliseconds()), 1000}
		out = appendChunk(out, "fcTL", sequence, sizeAndOffset, seconds, clearAfterwards, replace)
		sequence++
		for kind, data := range chunks(f.PNG) {
			if kind == "IDAT" {
				out = appendChunk(out, "fdAT", sequence, data)
				sequence++
			}
		}
	}
	return appendChunk(out, "IEND")
}
