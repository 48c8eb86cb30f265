package style

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/png"
)

// PNG encodes a picture, which must not be empty, with more care for time than for size.
func PNG(picture image.Image) []byte {
	var encoded bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&encoded, picture); err != nil {
		panic(fmt.Errorf("viz: cannot encode a picture: %w", err))
	}
	return encoded.Bytes()
}

// Image returns an img element of a size in CSS pixels.
func Image(picture image.Image, size image.Point, description string) string {
	return fmt.Sprintf("<img alt='%s' width='%d' height='%d' style='display:block;margin:0;width:%[2]dpx;height:%[3]dpx;max-width:none' src='data:image/png;base64,%s'>",
		html.EscapeString(description), size.X, size.Y, base64.StdEncoding.EncodeToString(PNG(picture)))
}
