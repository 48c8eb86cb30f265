package formats

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation says how a camera stored a picture: EXIF's tag, from 1 to 8. Any other value means upright.
type orientation uint16

// size returns the upright size of a picture that is stored with the given one.
func (o orientation) size(stored image.Point) image.Point {
	if o.isSideways() {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

func (o orientation) isSideways() bool { return o >= 5 && o <= 8 }

// place returns where the upright picture's pixel is stored.
func (o orientation) place(x, y int, stored image.Point) (int, int) {
	if o.isSideways() {
		x, y = y, x
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		x = stored.X - 1 - x
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		y = stored.Y - 1 - y
	}
	return x, y
}

// jpegOrientation looks in the segments before the pixels. Each is 0xff, a marker, and a length that counts itself.
func jpegOrientation(file []byte) orientation {
	const app1, startOfScan = 0xe1, 0xda
	for rest := file[2:]; len(rest) >= 4 && rest[1] != startOfScan; {
		if rest[0] != 0xff || rest[1] == 0xff {
			rest = rest[1:] // padding
			continue
		}
		segment := rest[:min(len(rest), 2+max(2, int(binary.BigEndian.Uint16(rest[2:]))))]
		if exif, ok := bytes.CutPrefix(segment[4:], []byte("Exif\x00\x00")); ok && rest[1] == app1 {
			return exifOrientation(exif)
		}
		rest = rest[len(segment):]
	}
	return 0
}

// pngOrientation looks in the chunks. Each is a length, a name, data and a checksum.
func pngOrientation(file []byte) orientation {
	for rest := file[8:]; len(rest) >= 12; {
		chunk := rest[:min(len(rest), 12+int(binary.BigEndian.Uint32(rest)))]
		if string(chunk[4:8]) == "eXIf" {
			return exifOrientation(chunk[8:])
		}
		rest = rest[len(chunk):]
	}
	return 0
}

// exifOrientation reads the first directory of tags. Damage there is ignored, as viewers ignore it.
func exifOrientation(exif []byte) orientation {
	const tag, entryBytes = 0x112, 12
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int(order.Uint32(exif[4:]))
	if start+2 > len(exif) {
		return 0
	}
	entries := exif[start+2:]
	for i := range min(int(order.Uint16(exif[start:])), len(entries)/entryBytes) {
		if entry := entries[i*entryBytes:]; order.Uint16(entry) == tag {
			return orientation(order.Uint16(entry[8:]))
		}
	}
	return 0
}
