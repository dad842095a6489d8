package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// jsonStream splits JSON objects that follow one another, as jq prints them. That is no YAML, but kubectl takes it.
// Each part keeps the white space before it. Any other text is one part.
func jsonStream(data []byte) [][]byte {
	var parts [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		start := decoder.InputOffset()
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) && len(parts) > 1 {
			return parts
		} else if err != nil || value[0] != '{' {
			return [][]byte{data}
		}
		parts = append(parts, data[start:decoder.InputOffset()])
	}
}

func moveDown(n *yaml.Node, lines int) {
	n.Line += lines
	for _, child := range n.Content {
		moveDown(child, lines)
	}
}
